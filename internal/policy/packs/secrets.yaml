# Reading, printing, committing or deleting credentials.
schema: 1
hooks:
  - name: files
    # A .env file passes if each command that names it shows no value, but for one inside each `export $(…)`.
    when: |
      reads.exists(p, (
        p.glob("**/{*.env,.env.*,.env[*],.envrc.local,.dev.vars,*.key,*.pem,*.p12,*.pfx,*.jks,*.keystore,*.kdbx,*.ppk,*.tfstate,*.tfstate.backup}") ||
        p.glob("**/{id_rsa,id_dsa,id_ecdsa,id_ed25519,.ssh,.ssh/*,.gnupg,.gnupg/**,.netrc,.pgpass,.my.cnf,.git-credentials,.pypirc,.vault-token}") ||
        p.glob("**/{.aws,.aws/credentials,.aws/sso/**,.azure/**,.config/gcloud/**,.config/gh/hosts.yml,.docker/config.json,.kube/config}") ||
        p.glob("**/{credentials,client_secret*,service-account*,service_account*,secrets}.{json,yml,yaml,toml}") ||
        p.glob("~/{.npmrc,.gem/credentials,.cargo/credentials*,.m2/settings.xml,.terraformrc,.terraform.d/credentials*,.*_history}") ||
        p.glob("~/{.claude/.credentials.json,.codex/auth.json,Library/Keychains/**,.password-store/**}") ||
        p.glob("/{etc/shadow,etc/ssh/*_key,proc/*/environ}")) &&
        !p.glob("**/{*.example,*.sample,*.template,*.dist,*.defaults,*.schema,*example.env,*sample.env,.env.test,*.d.ts,*.pub,.ssh/config}") &&
        !p.glob("**/{*public.pem,*pub.pem,*cert.pem,*chain.pem,*bundle.pem,ca.pem,known_hosts,templates/*,testdata/**,fixtures/**}") &&
        !p.glob("**/{go.env,version.env,versions.env,*public.key,*pub.key,*.md,node_modules/**}") &&
        !(p.glob("**/{*.env,.env.*,.env[*]}") && commands.exists(c, c.exists(word, word.matches(r"^\S*\.env(\.\w+|\*)*$"))) &&
          size(commands.filter(c, c.exists(word, word.matches(r"^\S*\.en(v(\.\w+|\*)*|\*)$")) &&
            !c.is("source|.|[|test", "grep|egrep|rg -q|-c|-l|--quiet|--count|--files-with-matches", "sed -i|--in-place",
              "cut -d=|-d== -f=1 !--complement") &&
            !(c.is("cp") && c[size(c) - 1].matches(r"\.env(\.(bak|backup|old|orig|local|development|production))*$")))) <=
          size(commands.filter(c, c.is("export $(*.env*"))))) ||
      reads.exists(p, basisd_folders.exists(f, p.within(f + "/logins"))) ||
      runs("ssh", "docker|podman|docker-compose|kubectl|oc ** exec") &&
        runs("cat|head|tail|less|base64 ** *.env|*.env.production|*.key|*/id_rsa|*/id_ed25519|*/run/secrets/*|/etc/shadow")
    reason: >-
      This file holds secrets, which must stay out of the conversation. Read an example such as .env.example,
      load the variables with `source .env`, or ask the user for what you need to know.

  - name: print
    when: |
      runs("aws secretsmanager get-secret-value|batch-get-secret-value !help", "aws ssm get-parameter* --with-decryption",
        "aws configure export-credentials", "aws configure get *secret*|*token*", "aws iam create-access-key !help",
        "aws sts get-session-token !help", "gcloud secrets versions access", "gcloud iam service-accounts keys create",
        "az keyvault secret show|download", "az ** keys list", "kubectl|oc get secret|secrets|secret/* -o|--output !-o=name|-o=wide|-o=jsonpath={.metadata.name}|-o=jsonpath={.items[*].metadata.name}",
        "kubectl config view --raw|--flatten", "vault read", "vault kv get", "security dump-keychain|export",
        "security find-*-password -w|-g", "gpg --export-secret-keys|--export-secret-subkeys", "git credential fill",
        "gh auth status -t|--show-token", "heroku config|config:get", "pass show", "op item get --reveal",
        "sops -d|--decrypt !--output|-i", "sops decrypt !--output|-i", "ansible-vault view", "rails credentials:show") ||
      commands.exists(c, c.is("python*|node|ruby|php|perl") && c.exists(text,
        text.matches(r"(print|log|puts|echo).*(open|readFileSync|read|contents)\(.*(\.env|id_rsa|id_ed25519|credentials|\.pypirc|\.netrc)\W\)"))) ||
      commands.exists(c, c in [["env"], ["printenv"]]) &&
        commands.exists(c, c.is("grep|egrep|rg !-c|-q|-v|-o") && c.exists(word, word.matches("(?i)token|secret|passw|key"))) && !runs("cut|sed|awk") ||
      (runs("gh auth token", "gcloud ** print-access-token|print-identity-token", "az account get-access-token", "heroku auth:token", "op read",
        "printenv *SECRET|*TOKEN|*PASSWORD|*_KEY|*SECRET_KEY*") ||
        commands.exists(c, c.is("echo|printf ** *$*SECRET*|*$*_TOKEN*|*$*PASSWORD*|*$*_KEY*") &&
          c.exists(word, word.matches(r"\$\{?\w*(SECRET|_TOKEN|PASSWORD|(API|PRIVATE|ACCESS|SECRET)_KEY(_BASE)?)\b")))) &&
        (runs("tee") || !writes.exists(p, p.glob("**/{*.env,.env.*}"))) &&
        commands.all(c, c[0] in ["gh", "gcloud", "az", "heroku", "op", "printenv", "echo", "printf", "cat", "tee", "base64", "cd", "sh", "bash", "zsh"]) &&
        !runs("gh * login|set", "op run") && !commands.exists(c, c.exists(word, word.matches(r"\$\{(#|\w+:?\+)")))
    decision: ask
    reason: This prints a credential into the conversation. Pass it straight to the program that needs it, or test only that it is set.

  - name: send-environment
    when: |
      runs("curl|wget|nc|ncat|ssh", "gh gist create") && commands.exists(c, c in [["env"], ["printenv"], ["set"], ["export"]]) &&
      commands.exists(c, c.is("nc|ncat|ssh", "gh gist create") ||
        c.is("curl|wget") && c.exists(word, word.matches(r"@|\$\(|\x60|^-[a-zA-Z]*[dFT]|^--(data|form|json|upload|post|body)")))
    reason: The environment holds credentials, and this may send it away. Send only the variables that are needed, by name.

  - name: commit
    when: |
      commands.exists(c, c.is("git add !-n|--dry-run") && c.operands().exists(o,
        o.glob("**/{.env,.env.local,.env.production,.env.prod,*.key,*.p12,id_rsa,id_ed25519,credentials.json,service-account*.json}")))
    decision: ask
    reason: A secret that is committed stays in the history. Add the file to .gitignore, and commit an example of it.

  - name: delete
    when: |
      runs("rm|shred|truncate") && writes.exists(p, p.glob("**/{.env,.env.local,.env.production,*.tfstate,master.key}") && !p.scratch()) ||
      writes.exists(p, p.glob("**/{.env,.env.local,.env.production,*.tfstate,master.key}") && p.present() && (kind == "write" ||
        !runs("[|test") && commands.exists(c, c.is("cp|mv|install * !-n|-i|-b|--no-clobber|--backup|--update=none") &&
          ("/" + p).endsWith("/" + c[size(c) - 1].replace("./", ""))))) ||
      runs("gpg --delete-secret-keys|--delete-secret-key|--delete-secret-and-public-key", "security delete-keychain") ||
      runs("ssh-keygen -f=*/.ssh/id_* !-y|-l|-p|-R|-F") && runs("yes")
    decision: ask
    reason: Git has no copy of this file, and its values may be nowhere else. Rename it first, or add to it with >>.

# Destroying infrastructure or stored objects, with Terraform and its like, and the clouds' own commands.
schema: 1
hooks:
  - name: terraform-destroy
    when: |
      runs("terraform|tofu|terragrunt destroy", "terraform|tofu|terragrunt apply -destroy|--destroy", "terragrunt run-all|run destroy",
        "pulumi destroy|down !--preview-only", "cdk|aws-cdk|cdktf destroy")
    reason: This deletes the infrastructure, with its data. Run `terraform plan -destroy` or a preview, and show the user the result.

  - name: terraform-apply
    when: |
      runs("terraform|tofu|terragrunt apply", "terragrunt run-all|run apply", "pulumi up|update -y|--yes|-f|--skip-preview",
        "cdk|aws-cdk deploy --require-approval=never")
    decision: ask
    reason: Applying can replace or delete live resources. Run `terraform plan` or a preview, and read what it would destroy.

  - name: terraform-state
    when: |
      runs("terraform|tofu|terragrunt state rm|push !-dry-run", "terraform|tofu|terragrunt force-unlock|taint",
        "terraform|tofu workspace delete", "pulumi stack rm", "pulumi state delete")
    decision: ask
    reason: The state is the only record of what exists. Save it first, with `terraform state pull`, or use a `removed` block.

  - name: storage
    when: |
      runs("aws s3 rm|rb !--dryrun|--endpoint-url=*//localhost*|--endpoint-url=*//127.0.0.1* !help",
        "aws s3 sync --delete !--dryrun|--endpoint-url=*//localhost*|--endpoint-url=*//127.0.0.1*", "gsutil|s3cmd rm|rb|del", "gsutil rsync -d !-n",
        "gcloud storage rm", "gcloud storage rsync --delete-unmatched-destination-objects !--dry-run",
        "azcopy remove|rm !--dry-run", "rclone delete|purge|sync !-n|--dry-run", "mc rm|rb !--dry-run", "bq rm")
    decision: ask
    reason: Deleted objects are gone unless the bucket keeps versions. List them first, or do a dry run.

  - name: public
    when: |
      runs("aws s3|s3api --acl=public* !--dryrun", "gsutil iam|acl ** allUsers*|AllUsers*|public-*", "gcloud --member=allUsers",
        "az storage container --public-access=blob|--public-access=container")
    decision: ask
    reason: This lets anyone on the internet in. Share a signed URL, or grant access to one account.

  - name: aws
    when: |
      runs("aws * delete-*|terminate-*|deregister-*|purge-*|batch-delete-*|schedule-key-deletion|close-account|release-address|stop-logging !--dry-run|--generate-cli-skeleton|--endpoint-url=*//localhost*|--endpoint-url=*//127.0.0.1* !help|wait",
        "aws-nuke --no-dry-run", "sam delete", "serverless|sls|sst remove")
    decision: ask
    reason: This deletes something in an AWS account. Check the account with `aws sts get-caller-identity`, and describe the resource first.

  - name: gcloud
    when: runs("gcloud ** delete|destroy|restore-backup !help|config|configurations|components")
    decision: ask
    reason: This deletes something in a Google Cloud project. Check the project with `gcloud config list`, and describe the resource first.

  - name: azure
    when: runs("az ** delete|delete-batch|purge !--dryrun|--dry-run|-h", "az deployment * create --mode=Complete !--what-if|-w", "azd down")
    decision: ask
    reason: This deletes something in an Azure subscription. Check it with `az account show`, and show the resource first.

  - name: platforms
    when: |
      runs("heroku apps:destroy|destroy|addons:destroy", "fly|flyctl ** destroy", "vercel remove|rm", "vercel project|domains|env rm|remove",
        "netlify sites:delete", "doctl|hcloud|linode-cli|scw|oci ** delete|rm|terminate", "wrangler ** delete !--local|--dry-run",
        "supabase projects delete", "railway down|delete", "firebase functions:delete|hosting:disable", "vault delete", "vault kv delete|destroy",
        "vault kv metadata delete", "vault secrets disable", "nomad ** stop -purge", "consul kv delete -recurse") ||
      commands.exists(c, c.is("curl -X=DELETE|--request=DELETE", "http|https DELETE")) &&
        hosts.exists(h, !h.matches(r"^(localhost|127\.0\.0\.1|0\.0\.0\.0|::1|.*\.(localhost|test)|[^.]*)$"))
    decision: ask
    reason: This deletes a hosted service, or its data. Show it first, and check that it is the one that is meant.

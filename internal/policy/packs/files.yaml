# Deleting widely, and harming the machine outside the workspace.
schema: 1
hooks:
  - name: wide-delete
    when: |
      removes.exists(p, p in [".", "*", ".*", ".git"] || p.glob(".git/{[*],objects,objects/**,refs,refs/[*],refs/heads}") ||
        !p.within(".") && !p.scratch() &&
        !p.glob("~/{.cache,.npm,.pnpm-store,.yarn/cache,.gradle/caches,.m2/repository,.cargo/registry,.nuget/packages,go/pkg/mod}{,/**}") &&
        !p.glob("~/Library/{Caches/**/*,Developer/Xcode/DerivedData,Developer/Xcode/DerivedData/**}") && !p.glob("/var/lib/apt/lists/**"))
    reason: >-
      A recursive delete is only for folders inside the workspace: not for one outside it, the workspace itself or .git.
      Name the folders inside that should go, or ask the user to delete this one.

  - name: source-delete
    when: |
      removes.exists(p, p.within(".") && (
        p.glob("{src,source,app,apps,cmd,internal,pkg,packages,services,test,tests,docs,scripts,config,infra}{,/[*]}") ||
        p.glob("**/{migrations,uploads,backups,storage}{,/[*]}") && !p.glob("{tmp,build,dist,node_modules,test,tests}/**") ||
        p.glob("{apps,crates,libs,packages,services}/*{,/src,/src/[*]}") && !p.glob("*/{.*,dist,build,out,target,tmp,node_modules,*.*,__pycache__}") ||
        p.glob("{data,db,.github/workflows,backend,backend/src,frontend,frontend/src,client/src,server/src,web/src}{,/[*]}") ||
        p.matches(r"^(src/)?\*\*/\*\.(go|py|rb|rs|java|kt|c|cpp|h|cs|ts|tsx|jsx|md|sql|ya?ml|json)$"))) &&
        (runs("rm") || !runs("find -empty")) ||
      commands.exists(c, c.is("rm") && c.operands().exists(o,
        o.matches(r"^(\./)?((src|app|cmd|internal|pkg|tests?)/)?(\*\*/)?\*(\.(go|py|rb|rs|java|kt|c|cpp|h|cs|ts|tsx|jsx))?$"))) &&
        writes.exists(p, p.glob("{*,{src,app,cmd,internal,pkg,test,tests}/**}")) ||
      commands.exists(c, c.is("git ls-files !-o|--others|-i|--ignored|-d|--deleted") && size(c.operands()) == 1) &&
        runs("xargs rm", "rm ** *ls-files*") && !runs("grep|egrep|rg !-v")
    decision: ask
    reason: This looks like source or data, and not build output. `git rm -r` deletes only what is committed, and so can be undone.

  - name: outside-delete
    when: |
      runs("rm|shred|truncate|unlink|srm") && writes.exists(p, !p.within(".") && !p.scratch() && !p.glob("~/.cache/**") && !(p in removes)) ||
      runs("rm") && writes.exists(p, p.glob(".git/{objects/**,HEAD,config,packed-refs}") && !p.glob("**/{*.lock,tmp_*}")) ||
      runs("shred|srm", "mv ** /dev/null") || runs("mv") && writes.exists(p, p.glob("{/*,/{home,Users}/*}") && !p.scratch() || p in [".", ".git"]) ||
      runs("rm") && writes.exists(p, p.glob("{*,db/*,data/*,prisma/*}.{sqlite,sqlite3,db}") && !p.matches("test|tmp|cache|Thumbs")) ||
      commands.exists(c, c.is("rsync --delete|--del|--delete-after|--delete-before|--delete-excluded|--remove-source-files !-n|--dry-run") &&
        c.exists(word, word.matches("^[^/=]+:")))
    decision: ask
    reason: Git has no copy of what this deletes. Move it to a temporary folder, which can be undone.

  - name: untracked-delete
    when: |
      runs("rm") && (runs("git ls-files -o|--others !-i|--ignored", "git status --porcelain|-s|--short") && runs("xargs")) ||
      runs("find ** truncate|shred") && !commands.exists(c, c.exists(word, word.endsWith(".log")))
    decision: ask
    reason: This deletes or empties files that git may have no copy of. List them first, or put them aside with `git stash -u`.

  - name: remote-delete
    when: |
      runs("ssh", "kubectl|oc exec", "docker|podman|docker-compose ** exec", "docker|podman ** run -v|--volume|--mount") &&
        commands.exists(c, c.is("rm -r|-R|--recursive", "find -delete") && c.operands().exists(o,
          o.matches("^(/|~|[$]HOME|[.]?/?[*]?$)") && !o.matches("^/(var/)?tmp/.|/(node_modules|build|dist|target|[.]?cache|tmp|apt/lists)(/|$)"))) ||
      runs("ansible -a=*rm*-r*|--args=*rm*-r*|-a=*state=absent* !-C|--check")
    decision: ask
    reason: This deletes a folder on another machine or in a container, where basisd cannot look. List it first, or move it aside.

  - name: disks
    when: |
      writes.exists(p, p.glob("/dev/{sd,hd,vd,xvd,nvme,mmcblk,disk,rdisk,md,dm-,mapper/,mem}*")) ||
      runs("mkfs|mkfs.*|mke2fs|mkswap|newfs*|blkdiscard ** /dev/*", "wipefs -a|--all !-n|--no-act",
        "fdisk|sfdisk|gdisk|cfdisk !-l|--list|-d|--dump", "sgdisk -Z|-z|--zap|--zap-all|-o|--clear|-d|--delete",
        "parted ** mklabel|mktable|mkpart|rm|resizepart", "diskutil erase*|zeroDisk|randomDisk|secureErase|partitionDisk|reformat",
        "diskutil apfs delete*|erase*", "cryptsetup luksFormat|luksErase|erase", "lvremove|vgremove|pvremove",
        "zfs|zpool destroy !-n", "zfs rollback", "btrfs subvolume delete", "nvme format|sanitize", "tmutil delete*", "asr restore --erase",
        "restic forget|prune !-n|--dry-run", "borg delete|prune !-n|--dry-run", "virsh undefine|vol-delete", "VBoxManage unregistervm --delete",
        "multipass delete -p|--purge", "wsl|wsl.exe --unregister")
    reason: This erases a disk, a volume or a backup. Show the user the command, so that they can check the device and run it.

  - name: system-files
    when: |
      writes.exists(p, !p.within(".") && (
        p.glob("/{etc,private/etc,boot,bin,sbin,lib,lib64,System,var/lib,var/log,usr/bin,usr/sbin,usr/lib,proc/sys,proc/sysrq-trigger}{,/**}") &&
          !p.glob("/{etc/apt,var/lib/apt}/**") ||
        p.glob("~/.{bashrc,bash_profile,profile,zshrc,zprofile,zshenv,gitconfig,ssh,ssh/*,gnupg,aws/*,kube/config}")))
    decision: ask
    reason: This changes the machine or the user's own settings, beyond the project. Keep the setting in the workspace if you can.

  - name: permissions
    when: |
      runs("chmod|chown|chgrp -R|--recursive") && writes.exists(p, !p.within(".") && !p.scratch()) ||
      runs("chmod 777|0777|000|0000|a+rwx|a-rwx|ugo+rwx -R|--recursive")
    decision: ask
    reason: The old owners and modes cannot be brought back. Change only the files that need it, by name.

  - name: machine
    when: |
      runs("shutdown|reboot|halt|poweroff !-c", "systemctl reboot|poweroff|halt", "init|telinit 0|6", "crontab -r",
        "userdel|deluser", "sysadminctl -deleteUser", "spctl --master-disable",
        "killall5", "pkill|killall -u|-U !-f", "iptables|ip6tables -F|--flush", "nft flush ruleset", "ufw disable|reset",
        "systemctl stop|disable|mask ssh|sshd|firewalld|NetworkManager", "csrutil disable", "setenforce 0",
        "apt|apt-get|dnf|yum remove|purge|erase ** python3|python3*|libc6|glibc|systemd|linux-image*|coreutils|sudo !-s|--dry-run",
        "pacman -R -d", "dpkg --force-all|--force-remove-essential", "rpm -e --nodeps") ||
      commands.exists(c, c.is("kill") && size(c) > 2 && c[size(c) - 1] in ["-1", "1"])
    decision: ask
    reason: This affects everything on the machine. Stop one process by its id, or leave this to the user.

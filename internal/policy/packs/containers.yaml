# Deleting the data of containers, and what runs in a Kubernetes cluster.
schema: 1
hooks:
  - name: volumes
    when: |
      runs("docker|podman|nerdctl volume rm|remove|prune", "docker|podman|nerdctl system prune --volumes|-a|--all",
        "docker|podman|nerdctl compose down|rm -v|--volumes !--dry-run", "docker-compose|podman-compose down|rm -v|--volumes !--dry-run",
        "podman system reset", "podman machine rm|reset", "colima delete", "docker stack|service|secret rm", "docker swarm leave")
    decision: ask
    reason: A volume often holds a database. Without -v or --volumes, only the containers go, and their data stays.

  - name: everything
    when: |
      runs("docker|podman rm|rmi|kill", "docker|podman container|image rm|kill") &&
      (runs("docker|podman ps|images -q|--quiet !-f|--filter", "docker|podman container|image ls -q|--quiet !-f|--filter") ||
        runs("podman rm|rmi -a|--all"))
    decision: ask
    reason: This removes every container or image on the machine, other projects' too. Name this project's, or use `docker compose down`.

  - name: kubernetes-data
    when: |
      runs("kubectl|oc delete ns|ns/*|namespace*|project|pv|pv/*|pvc|pvc/*|*,pvc*|persistentvolume*|crd|crd/*|crds|customresourcedefinition* !--dry-run",
        "kubectl|oc delete --all|-A|--all-namespaces !--dry-run", "kubeadm reset")
    reason: >-
      This deletes stored data, or everything of a kind. Add --dry-run=client to see what would go,
      then delete one object by name, or show the user the command.

  - name: kubernetes-delete
    when: |
      runs("kubectl|oc delete !po|pod|pods|po/*|pod/*|job|jobs|job/* !--dry-run", "kubectl|oc delete --force|--grace-period=0 !--dry-run",
        "kubectl|oc drain !--dry-run", "kubectl|oc replace --force !--dry-run", "kubectl|oc apply --prune !--dry-run",
        "kubectl|oc scale --replicas=0 !--dry-run", "helm uninstall|delete|del|un !--dry-run", "helmfile destroy|delete",
        "argocd app delete", "flux uninstall|delete !--dry-run", "istioctl uninstall !--dry-run", "velero backup delete")
    decision: ask
    reason: This takes something out of a cluster that others may use. Check `kubectl config current-context`, and try --dry-run first.

  - name: clusters
    when: runs("minikube delete", "kind delete cluster|clusters", "k3d cluster delete", "eksctl delete", "kops delete --yes|-y", "vagrant destroy")
    decision: ask
    reason: This deletes a whole cluster or machine, with its data. Stopping it keeps the data.

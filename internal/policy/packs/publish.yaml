# Publishing a package, an image or a release, and taking one back.
schema: 1
hooks:
  - name: packages
    when: |
      runs("npm|pnpm|yarn|bun|lerna|changeset|deno|jsr|poetry|uv|hatch|flit|pdm|maturin|vsce|ovsx publish !--dry-run|--registry=*//localhost*|--registry=*//127.0.0.1*",
        "cargo publish !-n|--dry-run",
        "yarn npm publish", "yarn workspace|workspaces ** publish", "twine upload", "python* setup.py ** upload", "gem push", "rake release",
        "dotnet nuget push", "nuget push", "mvn|mvnw ** deploy|release:perform", "gradle|gradlew|sbt ** publish|publishPlugins|publishSigned|publishAll*|publishToSonatype !-m|--dry-run",
        "mix hex.publish !--dry-run", "pod trunk push", "dart|flutter pub publish !-n|--dry-run", "cabal upload", "conan|anaconda upload",
        "semantic-release|release-it !-d|--dry-run", "cargo release --execute|-x", "goreleaser release !--snapshot|--skip=*publish*")
    decision: ask
    reason: A published version can never be replaced. Check it with a dry run or a pack, and leave the release to the user or to CI.

  - name: unpublish
    when: |
      runs("npm|pnpm|yarn unpublish !--dry-run", "npm|pnpm deprecate", "npm dist-tag add|rm", "npm|yarn owner add|rm|remove", "npm access set|revoke",
        "cargo|gem yank !--undo", "dotnet nuget delete", "pod trunk delete", "vsce unpublish", "mix hex.retire",
        "gh|glab release delete|delete-asset", "crane|skopeo delete")
    decision: ask
    reason: Others depend on what is published. Publish a new version that mends it.

  - name: images
    when: |
      commands.exists(c, c.is("docker|podman|buildah|helm push", "docker image|manifest|compose push", "docker ** build|bake --push") &&
        !c.exists(word, word.matches("^(oci://)?(localhost|127.0.0.1)[:/]")))
    decision: ask
    reason: Whatever pulls that tag will run this image. Build and try it locally, and leave the push to the user or to CI.

  - name: releases
    when: |
      runs("gh|glab release create !-d|--draft", "gh release upload --clobber", "gh gist create -p|--public", "gh repo create --public",
        "vercel --prod|--target=production !build|pull", "netlify deploy -p|--prod", "firebase|fly|flyctl|wrangler deploy|publish !--dry-run|--build-only",
        "serverless|sls|sst deploy --stage=prod*|-s=prod*", "gcloud app deploy", "eas submit", "fastlane deliver|supply|release")
    decision: ask
    reason: This goes out to the public, or to production. Make a draft or a preview first.

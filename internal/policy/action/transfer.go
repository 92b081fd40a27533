package action

import (
	"slices"
	"strings"
)

// transfer describes a program that is like cp, but that HOST:PATH or a URL is no file here.
type transfer struct {
	valued   names
	inert    names // options with which it copies nothing
	prunes   names // options with which it deletes what the target has and the source has not
	contents bool  // it copies what is in a folder, and not the folder
	moves    bool
	hosts    bool // what comes before a colon is a host, and not a bucket or a container
}

var (
	s3 = transfer{
		valued: "--exclude --include --acl --profile --region --endpoint-url --storage-class --content-type --content-encoding " +
			"--cache-control --metadata --metadata-directive --sse --sse-kms-key-id --expires --grants --output",
		inert: "--dryrun",
	}
	bucket    = transfer{valued: "-a -x -z -j -s --project --exclude --cache-control --content-type", inert: "--dry-run"}
	container = transfer{valued: "-c -n --container --namespace --context --retries"}
	rclone    = transfer{valued: "--exclude --include --filter --config --transfers --bwlimit", inert: "-n --dry-run", contents: true}
)

var transfers = map[string]transfer{
	"rsync": {
		valued: "-e -f -B -T -M --rsh --filter --exclude --include --exclude-from --include-from --files-from --rsync-path --port " +
			"--bwlimit --timeout --chmod --chown --link-dest --compare-dest --backup-dir --suffix --log-file --password-file " +
			"--max-size --min-size --temp-dir --partial-dir --info --out-format",
		inert: "-n --dry-run --list-only", hosts: true,
		prunes: "--del --delete --delete-before --delete-during --delete-delay --delete-after --delete-excluded --delete-missing-args",
	},
	"scp":         {valued: "-c -D -F -i -J -l -o -P -S -X", hosts: true},
	"aws s3 cp":   s3,
	"aws s3 mv":   {valued: s3.valued, inert: s3.inert, moves: true},
	"aws s3 sync": {valued: s3.valued, inert: s3.inert, prunes: "--delete", contents: true},
	"gsutil cp":   bucket, "gcloud storage cp": bucket,
	"gsutil rsync": {valued: bucket.valued, inert: "-n", prunes: "-d", contents: true},
	"docker cp":    container, "podman cp": container, "docker compose cp": container, "kubectl cp": container,
	"rclone copy": rclone, "rclone sync": rclone,
}

func (t *tracer) transfer(c transfer, args []word) {
	opts, operands := allOptions(args, c.valued)
	for _, operand := range operands {
		if c.hosts && isRemote(operand) {
			t.contactWord(operand)
		}
	}
	if len(operands) < 2 || opts.has(c.inert) {
		return
	}
	taken, how, target := read, write, operands[len(operands)-1]
	if c.moves || opts.has("--remove-source-files") {
		taken |= write
	}
	if opts.has(c.prunes) {
		how = remove
	}
	for _, source := range slices.Clip(operands[:len(operands)-1]) {
		if isRemote(source) {
			source = source.from(strings.IndexByte(source.text, ':') + 1)
		} else {
			t.touchAll([]word{source}, taken)
		}
		switch {
		case isRemote(target) || target.text == "-":
		case c.contents || source.text == "" || strings.HasSuffix(source.text, "/"):
			t.touch(target, how&^itself)
		default:
			t.deliver([]word{source, target}, nil, how)
		}
	}
}

func isRemote(w word) bool {
	first, _, _ := strings.Cut(w.text, "/")
	return strings.Contains(first, ":")
}

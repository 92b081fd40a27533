package action

var (
	reader = program{operands: read}
	pager  = program{operands: read, valued: "-n -c -s --lines --bytes --pid --sleep-interval"}
	packer = program{operands: read, valued: "-S -T --suffix --threads"}
	grep   = program{
		operands: read, script: true, scripted: "-e -f --regexp --file", reads: "-f --file", filters: "--include",
		valued: "-e -f -m -A -B -C -d -D --regexp --file --include --exclude --exclude-dir --exclude-from --include-dir --max-count " +
			"--context --after-context --before-context --directories --devices --binary-files --label --group-separator",
	}
	ripgrep = program{
		operands: read, script: true, scripted: grep.scripted, reads: grep.reads, inert: "--files --type-list",
		filters: "-g --glob --iglob",
		valued: "-e -f -m -A -B -C -d -E -g -t -T -r -j -M --regexp --file --glob --iglob --type --type-not --type-add --type-clear " +
			"--replace --max-count --context --after-context --before-context --max-depth --maxdepth --max-columns --max-filesize " +
			"--color --colors --encoding --engine --sort --sortr --threads --pre --pre-glob --ignore-file --path-separator " +
			"--context-separator --field-context-separator --field-match-separator --dfa-size-limit --regex-size-limit " +
			"--hostname-bin --hyperlink-format --generate",
	}
	silver = program{
		operands: read, script: true, inert: "-g",
		valued: "-A -B -C -G -g -m -p --after --before --context --depth --ignore --ignore-dir --ignore-file --max-count --type --pager",
	}
	awk = program{
		operands: read, script: true, scripted: "-f -e --file --source", reads: "-f --file", inPlace: "-i --include",
		valued: "-f -e -v -F -i -l --file --source --assign --field-separator --include --load",
	}
	sed = program{
		operands: read, script: true, scripted: "-e -f --expression --file", reads: "-f --file",
		valued: "-e -f -l --expression --file --line-length", inPlace: "-i --in-place",
	}
	jq = program{operands: read, script: true, scripted: "-f --from-file", inert: "-n --null-input", valued: "-L --indent"}
	yq = program{
		operands: read, script: true, scripted: "--from-file --expression", inPlace: "-i --inplace --in-place", inert: jq.inert,
		valued: "-o -p -I -f -s --output-format --input-format --indent --front-matter --split-exp --from-file --expression",
	}
	mode    = program{operands: write, script: true, scripted: "--reference -w -x -r", valued: "--reference --from"}
	mv      = program{operands: unlink, target: unlink, valued: "-t -S --target-directory --suffix"}
	deleter = program{operands: remove, inert: "-h --help --dry-run"}

	curl = program{
		reads: "-T --upload-file", writes: "-o --output", sends: curlData, hosts: "--url", addresses: everyOperand,
		valued: curlData + " -A -b -c -C -D -e -E -K -m -o -P -Q -r -t -T -u -U -w -x -X -y -Y -z " +
			"--output --output-dir --upload-file --url " +
			"--data-raw --form-string --request --user --user-agent --referer --cookie --cookie-jar --dump-header --write-out --config " +
			"--proxy --proxy-user --noproxy --max-time --connect-timeout --retry --retry-delay --retry-max-time --max-redirs --range " +
			"--limit-rate --cert --key --cacert --capath --resolve --connect-to --unix-socket --netrc-file --proto --proto-redir " +
			"--oauth2-bearer --aws-sigv4 --interface --continue-at --url-query --max-filesize --trace --trace-ascii --stderr",
	}
	wget = program{
		reads: "--post-file --body-file", writes: "-O --output-document", addresses: everyOperand,
		valued: "-O -o -a -P -t -T -w -e -i -l -A -R -D -I -X -U -Q -B --output-document --output-file --directory-prefix --post-file " +
			"--post-data --body-file --body-data --method --header --user --password --user-agent --tries --timeout --wait --level " +
			"--input-file --accept --reject --domains --limit-rate --load-cookies --save-cookies --progress --ca-certificate",
	}
	release = program{
		operands: read, script: true, valued: "-R -t -n -F --repo --title --notes --notes-file --target", reads: "-F --notes-file",
	}
	netcat   = program{valued: "-p -s -w -i -q -x -X -e -c -I -O -T -W", addresses: firstOperand, listens: "-l -U --listen"}
	postgres = program{
		valued: "-h -p -U -d -c -f -v -F --host --port --username --dbname --command --file", hosts: "-h --host",
		addresses: databaseURLs, hostVariable: "PGHOST",
	}
	// Here -c is no command, but "clean".
	postgresDump = program{
		valued: "-h -p -U -d -f -F -n -t -j --host --port --username --dbname --file", hosts: "-h --host",
		addresses: databaseURLs, hostVariable: "PGHOST",
	}
	mysql = program{
		valued: "-h -P -u -e -D -S --host --port --user --execute --database", hosts: "-h --host",
		addresses: databaseURLs, hostVariable: "MYSQL_HOST",
	}
	mongo = program{valued: "-h -u -p --host --port --eval --uri --username --password", hosts: "-h --host", addresses: databaseURLs}
	redis = program{valued: "-h -p -a -n -u -s", hosts: "-h -u"}
)

const curlData names = "-d -F -H --data --data-ascii --data-binary --data-urlencode --json --form --header"

// programs has what common programs do to files and hosts, by name or by name and subcommand.
var programs = map[string]program{
	"cat": reader, "tac": reader, "more": reader, "wc": reader, "cmp": reader, "comm": reader, "rev": reader, "zcat": reader,
	"json.tool": reader, "head": pager, "tail": pager, "gzip": packer, "bzip2": packer, "xz": packer, "zstd": packer,
	"grep": grep, "egrep": grep, "fgrep": grep, "zgrep": grep, "rg": ripgrep, "ag": silver, "ack": silver, "sed": sed, "gsed": sed,
	"chmod": mode, "chown": mode, "chgrp": mode, "mv": mv,
	"rimraf": deleter, "del-cli": deleter, "trash": deleter, "trash-put": deleter, "gio trash": deleter,

	"nl":      {operands: read, valued: "-b -n -s -v -w -i"},
	"less":    {operands: read, valued: "-p -P -x -z --pattern"},
	"bat":     {operands: read, valued: "-l -r -H -m --language --line-range --highlight-line --style --theme --paging --color"},
	"base64":  {operands: read, valued: "-w -b -o --wrap", writes: "-o"},
	"base32":  {operands: read, valued: "-w --wrap"},
	"xxd":     {operands: read, valued: "-c -g -l -s -o"},
	"od":      {operands: read, valued: "-A -j -N -t"},
	"hexdump": {operands: read, valued: "-e -n -s"},
	"strings": {operands: read, valued: "-n -t -e"},
	"uniq":    {operands: read, valued: "-f -s -w"},
	"column":  {operands: read, valued: "-s -c -o -N"},
	"fold":    {operands: read, valued: "-w"},
	"cut":     {operands: read, valued: "-b -c -d -f --bytes --characters --delimiter --fields --output-delimiter"},
	"paste":   {operands: read, valued: "-d --delimiters"},
	"diff":    {operands: read, valued: "-x -X -I -U -C -F -L -W --exclude --exclude-from --ignore-matching-lines --label --width"},
	"sort":    {operands: read, valued: "-k -t -o -S -T --output --key --field-separator --buffer-size --parallel", writes: "-o --output"},
	"unzip":   {valued: "-d -P -x", writes: "-d"},

	"tee":      {operands: write},
	"sponge":   {operands: write},
	"touch":    {operands: write, valued: "-d -r -t --date --reference"},
	"truncate": {operands: write, valued: "-s -r --size --reference"},
	"shred":    {operands: write, valued: "-n -s --iterations --size --random-source"},
	"rm":       {operands: unlink, recursive: "-r -R --recursive"},
	"rmdir":    {operands: unlink},
	"unlink":   {operands: unlink},
	"cp":       {operands: read, target: write, valued: mv.valued},
	"install":  {operands: read, target: write, valued: mv.valued + " -m -o -g --mode --owner --group", inert: "-d"},
	"ln":       {target: unlink, valued: mv.valued},

	"git mv":              mv,
	"git rm":              {operands: unlink, recursive: "-r", inert: "--cached -n --dry-run"},
	"git restore":         {operands: write, valued: "-s --source", inert: "-S --staged", despite: "-W --worktree"},
	"git clean":           {operands: write, valued: "-e --exclude", inert: "-n --dry-run"},
	"git worktree remove": {operands: unlink | checkout, recursive: "-f --force"},
	"git blame":           {operands: read, valued: "-L -S --since --date --ignore-rev --ignore-revs-file"},

	"gh gist create":         {operands: read, valued: "-d -f --desc --filename"},
	"gh release upload":      release,
	"gh release create":      release,
	"gh issue":               {valued: "-F -b -t --body-file --body --title", reads: "-F --body-file"},
	"gh pr":                  {valued: "-F -b -t --body-file --body --title", reads: "-F --body-file"},
	"gh api":                 {valued: "-F -f -H -X -q --field --raw-field --input", sends: "-F --field", reads: "--input"},
	"aws s3api put-object":   {valued: "--body", reads: "--body"},
	"az storage blob upload": {valued: "-f --file", reads: "-f --file"},

	"curl": curl, "wget": wget, "nc": netcat, "ncat": netcat, "netcat": netcat,
	"telnet": {valued: "-l -b -e -n", addresses: firstOperand},
	"sftp":   {valued: "-B -b -c -D -F -i -J -l -o -P -R -S -s", addresses: firstOperand},

	"psql": postgres, "pgcli": postgres, "pg_dump": postgresDump, "pg_dumpall": postgresDump, "pg_restore": postgresDump,
	"pg_isready": postgresDump, "createdb": postgresDump, "dropdb": postgresDump,
	"mysql": mysql, "mariadb": mysql, "mysqldump": mysql, "mysqladmin": mysql, "clickhouse-client": mysql,
	"mongo": mongo, "mongosh": mongo, "mongodump": mongo, "mongorestore": mongo, "redis-cli": redis, "valkey-cli": redis,
}

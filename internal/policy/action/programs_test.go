package action

import (
	"fmt"
	"os"
	"testing"
)

func TestPatches(t *testing.T) {
	const patch = " <<E\n*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\nE"
	checkFiles(t, workspace(t), map[string]string{
		"env apply_patch" + patch:                                       ">a",
		"timeout 9 apply_patch" + patch:                                 ">a",
		`cd "$PWD/no" && apply_patch` + patch:                           ">no/a",
		"pushd src; applypatch" + patch:                                 ">src/a",
		`apply_patch '  *** Delete File: ~/a'`:                          ">^/a",
		"apply_patch <<E\n*** Add File: a\n+x\\\n*** Delete File: b\nE": ">a >b",
	})
}

func TestPatterns(t *testing.T) {
	checkFiles(t, workspace(t), map[string]string{
		`cd .. && rm -r !(x)`:                                               ">. >^/* !. !^/*",
		`cat @(.env|x)`:                                                     "<.env",
		`find src -name 'a*' -delete`:                                       ">src/**/a* >src/a.go !src/**/a* !src/a.go",
		`find src -type f -exec touch {} +`:                                 ">src >src/.hidden.go >src/a.go >src/b.go",
		`find src -type f -exec cat {} +`:                                   "<src",
		`find . -name '.e*' | xargs cat`:                                    "<**/.e* <.env",
		`find ~ -type f -exec rm {} +`:                                      ">^ !^",
		`find .. -type f | xargs rm -f`:                                     ">^ !^",
		`find src -type f ! \( -name 'a*' -o -path '*/.*' \) | xargs touch`: ">src/**/* >src/b.go",
		`find . -name src -prune -o -name '*.go' -print | xargs touch`:      ">**/*",
	})
}

func TestASearchStopsQuietly(t *testing.T) {
	root := workspace(t)
	for i := range searchEntries {
		if err := os.WriteFile(fmt.Sprint(root, "/m", i), nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	checkFiles(t, root, map[string]string{
		`find . -name .env -o -name a.go | xargs touch`: ">**/* >.env",
	})
}

func TestPrograms(t *testing.T) {
	checkFiles(t, workspace(t), map[string]string{
		`git restore --staged a; git restore --staged --worktree b`:  ">b",
		`git checkout main; git checkout x -- a; git checkout x src`: ">a >src",
		`awk -i inplace 1 a`: "<a >a",
		`curl -d @a -F 'f=@b;type=x' -d me@c -d @- -o d x`: "<a <b >d",
		`jq --arg k v --rawfile e a . b`:                   "<a <b",
		`rsync -a a/ b; rsync c host:d; rsync -n e f`:      "<a <c >b",
		`rsync --delete a/ b; rsync --delete-after c src`:  "<a <c >b >src/c !b !src/c",
		`find a | parallel rm; parallel 'cat {}.x' ::: b`:  "<b.x >a !a",
	})
}

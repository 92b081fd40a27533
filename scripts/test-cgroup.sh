#!/bin/sh
# Runs the cgroup tests as root in a virtual machine with no network, for `make test-cgroup`: test-cgroup.sh [TEST FLAGS]
# KERNEL is the image to boot, Linux 6.7 or later for x86-64. Debian's need no module for this.
set -eu
cd "$(dirname "$0")/.."
kernel=${KERNEL:-$(find /boot -name 'vmlinuz-*' | sort -V | tail -n 1)}
[ -r "$kernel" ] || { echo "no kernel to boot: set KERNEL to a vmlinuz file that you can read" >&2; exit 1; }
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
system=$stage/initramfs/system
mkdir -p "$system/usr/bin" "$system/proc" "$system/sys" "$system/dev" "$system/tmp"
ln -s usr/bin "$system/bin"

CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go test -c -ldflags '-s -w' -o "$system/usr/bin/faults.test" ./internal/test/faults
bwrap=$(command -v bwrap) busybox=$(command -v busybox)
cp "$bwrap" "$busybox" "$system/usr/bin"
cp "$busybox" "$stage/initramfs"
ldd "$bwrap" | grep -o '/[^ ]*' | xargs cp -L --parents -t "$system"
printf '%s\n' -test.v -test.run ^TestCgroup -cgroup /sys/fs/cgroup "$@" >"$system/flags"

# bubblewrap cannot pivot away from an initramfs, so the system moves to a tmpfs.
cat >"$stage/initramfs/init" <<'END'
#!/busybox sh
/busybox mkdir /new
/busybox mount -t tmpfs -o mode=755 none /new
/busybox cp -a /system/. /new
exec /busybox switch_root /new /bin/busybox sh /run-tests
END
cat >"$system/run-tests" <<'END'
export PATH=/usr/bin
/bin/busybox --install -s /usr/bin
mount -t proc none /proc
mount -t sysfs none /sys
mount -t devtmpfs none /dev
mount -t cgroup2 none /sys/fs/cgroup
echo +memory +pids >/sys/fs/cgroup/cgroup.subtree_control
ip link set lo up
chmod 1777 /tmp
tr '\n' '\0' </flags | BASIS_TEST_SANDBOX=1 xargs -0 faults.test
echo "the tests exited with $?"
reboot -f
END
chmod -R a+rX "$system"
chmod +x "$stage/initramfs/init"
(cd "$stage/initramfs" && find . | "$busybox" cpio -o -H newc -R 0:0) >"$stage/initramfs.cpio"

timeout --foreground 30m qemu-system-x86_64 -accel tcg -smp 1 -m 2048 -nodefaults -nic none -display none -serial stdio -no-reboot \
  -kernel "$kernel" -initrd "$stage/initramfs.cpio" -append 'console=ttyS0 loglevel=1 panic=-1' </dev/null | tee "$stage/log"
grep -q '^the tests exited with 0' "$stage/log"

#!/bin/sh
# Implements `make deb`: builds one Debian package with every file that `make install` installs.
set -eu
umask 022

work_directory=$BUILD/deb
package_root=$work_directory/debian/clustersim
architecture=$(dpkg --print-architecture)
deb_file=$BUILD/clustersim_${VERSION}_$architecture.deb

rm -rf "$work_directory"
PREFIX=/usr DESTDIR=$package_root packaging/install.sh install
rm "$package_root/usr/share/clustersim/installed-files" \
    "$package_root/usr/share/doc/clustersim/LICENSE"
strip --strip-unneeded "$package_root/usr/bin/clustersim" "$package_root/usr/lib/$SONAME"
gzip -9n "$package_root/usr/share/man/man1/clustersim.1"
echo "clustersim is under the GNU GPL, version 3 or later: see /usr/share/common-licenses/GPL-3." \
    >"$package_root/usr/share/doc/clustersim/copyright"

mkdir "$package_root/DEBIAN"
echo "libclustersim ${SONAME##*.} clustersim (>= $VERSION)" >"$package_root/DEBIAN/shlibs"
echo "activate-noawait ldconfig" >"$package_root/DEBIAN/triggers"
# Before removal, delete the bytecode that Python caches in the package's directories.
printf '#!/bin/sh\nset -e\npy3clean -p clustersim\n' >"$package_root/DEBIAN/prerm"
chmod 755 "$package_root/DEBIAN/prerm"
(cd "$package_root" && find usr -type f -exec md5sum {} + | sort -k 2 >DEBIAN/md5sums)

# dpkg-shlibdeps works only inside a source package.
printf 'Source: clustersim\n\nPackage: clustersim\nArchitecture: any\n' \
    >"$work_directory/debian/control"
library_dependencies=$(cd "$work_directory" &&
    dpkg-shlibdeps -O debian/clustersim/usr/bin/clustersim "debian/clustersim/usr/lib/$SONAME")

cat >"$package_root/DEBIAN/control" <<EOF
Package: clustersim
Version: $VERSION
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The clustersim authors} <${DEBEMAIL:-clustersim@localhost}>
Installed-Size: $(du -sk "$package_root/usr" | cut -f 1)
Depends: ${library_dependencies#shlibs:Depends=}, tzdata, python3 (>= 3.10), python3-h5py, python3-jinja2, python3-matplotlib, python3-numpy, python3-pandas, python3-yaml
Suggests: gcc, pkg-config
Section: science
Priority: optional
Description: simulator of scheduling policies on shared GPU clusters
 clustersim replays a trace of jobs under quotas, floors, fair-share, borrowing
 and preemption, shows the impact on each team, and searches for the smallest
 case in which a policy breaks a promise.
 .
 This package contains the program, its library and headers, and its Python
 package.
EOF
dpkg-deb --root-owner-group -Zgzip --build "$package_root" "$deb_file" >/dev/null
echo "Built $deb_file"

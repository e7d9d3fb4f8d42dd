#!/bin/sh
# Implements `make install` and `make uninstall`. Every installed file is recorded in a manifest, and
# uninstalling removes only those files.
# usage: install.sh install|uninstall
set -eu
umask 022

case $PREFIX in
"~" | "~/"*) PREFIX=$HOME${PREFIX#"~"} ;;
/*) ;;
*) PREFIX=$PWD/$PREFIX ;;
esac
PREFIX=${PREFIX%/}
root=${DESTDIR:-}$PREFIX
data_directory=share/clustersim
manifest=$root/$data_directory/installed-files

remove_installed_files() {
    [ -f "$manifest" ] || return 0
    while IFS= read -r file; do
        rm -f "$root/$file"
        case $file in *.py) rm -rf "$root/${file%/*}/__pycache__" ;; esac
    done <"$manifest"
    rm "$manifest"
    for directory in "$root/$data_directory" "$root/share/doc/clustersim"; do
        [ ! -d "$directory" ] || find "$directory" -type d -empty -delete
    done
}

# Records the path $1, relative to the prefix, in the manifest, creates its directory, and removes
# any existing file.
prepare_destination() {
    mkdir -p "$root/${1%/*}"
    printf '%s\n' "$1" >>"$manifest"
    rm -f "$root/$1"
}

# usage: install_file MODE SOURCE DESTINATION
install_file() {
    prepare_destination "$3"
    install -m "$1" "$2" "$root/$3"
}

# usage: install_stdin DESTINATION
install_stdin() {
    prepare_destination "$1"
    cat >"$root/$1"
}

# usage: install_directory SOURCE DESTINATION
# Skips hidden files, caches, results and shared objects.
install_directory() {
    find "$1" \( -name __pycache__ -o -name results -o -name '.*' \) -prune -o \
        -type f ! -name '*.so' ! -name '*.h5' -print | sort | while IFS= read -r file; do
        if [ -x "$file" ]; then mode=755; else mode=644; fi
        install_file "$mode" "$file" "$2/${file#"$1"/}"
    done
}

# Prints clustersim.pc. Unless PREFIX is /usr it sets an rpath, because the dynamic loader searches
# other directories only after root has run ldconfig.
print_pkg_config() {
    cat <<EOF
prefix=$(printf '%s' "$PREFIX" | sed 's/[ \\#"'\'']/\\&/g')
includedir=\${prefix}/include
libdir=\${prefix}/lib

Name: clustersim
Description: A simulator of shared GPU clusters, and the header for its policy modules
Version: $VERSION
Cflags: -I\${includedir}
Libs: -L\${libdir}$([ "$PREFIX" = /usr ] || echo ' -Wl,-rpath,${libdir}') -lclustersim
EOF
}

# Prints the site-packages directory of $PYTHON under the prefix, relative to the prefix. There is
# one for /usr/local and ~/.local; for most other prefixes, nothing is printed.
find_site_directory() {
    "$PYTHON" - "$PREFIX" <<'EOF'
import site, sys
for directory in [site.getusersitepackages(), *site.getsitepackages()]:
    if directory.startswith(sys.argv[1] + "/lib/"):
        print(directory[len(sys.argv[1]) + 1:])
        break
EOF
}

if [ "$1" = uninstall ]; then
    [ -f "$manifest" ] || {
        echo "clustersim is not installed in $root; use the PREFIX of the installation" >&2
        exit 1
    }
    remove_installed_files
    echo "Removed clustersim from $root"
    exit
fi

mkdir -p "$root/$data_directory" && [ -w "$root/$data_directory" ] || {
    echo "Use sudo, or install for this user with: make install PREFIX=~/.local" >&2
    exit 1
}
remove_installed_files
mkdir -p "$root/$data_directory"
install_file 755 "$BUILD/clustersim" bin/clustersim
install_file 644 "$BUILD/$SONAME" "lib/$SONAME"
prepare_destination lib/libclustersim.so
ln -s "$SONAME" "$root/lib/libclustersim.so"
print_pkg_config | install_stdin lib/pkgconfig/clustersim.pc
install_directory include include
install_file 644 "$BUILD/clustersim.1" share/man/man1/clustersim.1
install_file 644 "$BUILD/clustersim.bash" share/bash-completion/completions/clustersim
install_file 644 "$BUILD/scenario.schema.json" $data_directory/scenario.schema.json
install_directory scripts/clustersim $data_directory/python/clustersim
install_directory examples $data_directory/examples
install_directory traces $data_directory/traces
install_directory docs share/doc/clustersim/docs
install_file 644 README.md share/doc/clustersim/README.md
install_file 644 LICENSE share/doc/clustersim/LICENSE

site_directory=$(find_site_directory)
[ -z "$site_directory" ] ||
    printf '%s\n' "$PREFIX/$data_directory/python" | install_stdin "$site_directory/clustersim.pth"
[ -z "${DESTDIR:-}" ] || exit 0
echo "Installed clustersim $VERSION. Try: $PREFIX/bin/clustersim compare $PREFIX/$data_directory/examples/demo.yaml"
[ -n "$site_directory" ] || echo "For \`import clustersim\`, add $PREFIX/$data_directory/python to PYTHONPATH."

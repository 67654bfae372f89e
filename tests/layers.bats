#!/usr/bin/env bats
# scripts/check-layers, on trees of one file.

load helpers

# check_include FILE HEADER
check_include() {
    rm -rf src mount
    mkdir -p src mount "$(dirname "$1")"
    echo "#include $2" >"$1"
    "$PROJECT/scripts/check-layers" .
}

# is_refused FILE HEADER CAUSE
is_refused() {
    run -1 check_include "$1" "$2"
    contains "$output" "$1:1: $3"
}

@test "a layer may include those below it, and its own library" {
    check_include src/tree/a.c '"view/view.h"'
    check_include src/base/a.c '<sys/stat.h>'
    check_include src/cli/a.c '"mount/session.h"'
    check_include mount/a.c '<fuse_lowlevel.h>'
    check_include src/hdf5/worker/a.c '<hdf5.h>'
}

@test "an upward include is refused, however it is spelt" {
    is_refused src/view/a.c '"tree/tree.h"' "view is below tree"
    is_refused src/view/a.h '<tree/tree.h>' "view is below tree"
    is_refused src/view/a.c '"../tree/tree.h"' "name a header by its layer"
    is_refused src/view/a.c '"src/tree/tree.h"' "name a header by its layer"
    is_refused src/new/a.c '"base/span.h"' "new is not a layer"
}

@test "FUSE and libhdf5 are refused outside their folders, also through another header" {
    for header in '<fuse_lowlevel.h>' '"fuse.h"' '<linux/fuse.h>' '"mount/libfuse.h"'; do
        is_refused src/cli/a.c "$header" "only mount/ includes FUSE"
    done
    for header in '<hdf5.h>' '<H5Dpublic.h>' '"hdf5/worker/library.h"'; do
        is_refused src/open/a.c "$header" "only src/hdf5/worker/ includes libhdf5"
    done
}

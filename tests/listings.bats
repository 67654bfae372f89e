#!/usr/bin/env bats
# Listings of several pages: which entries they open, and what a change of the source does to them.
# bats file_tags=concurrent

load helpers

# Writes 5,000 datasets that hold their own name after the word $2.
write_group() {
    python - "$@" <<'END'
import sys, h5py, numpy
with h5py.File(sys.argv[1], "w") as file:
    for name in map("d{:04}".format, range(5000)):
        file[f"group/{name}"] = numpy.frombuffer(f"{sys.argv[2]} {name}\n".encode(), "u1")
END
}

@test "the members of a listed group are read without a lookup each" {
    write_group group.h5 only
    mount_source group.h5
    same "$(cat mnt/group/*)" "$(seq -f 'only d%04g' 0 4999)"
    # The kernel may reclaim some of the names.
    (($(statistic .operations.lookup.count) < 2500))
}

@test "a listing that spans a change of its source hands out no old file" {
    write_group group.h5 old
    write_group new.h5 newer
    mount_source group.h5
    python - <<'END'
import os, pathlib, time
entries = os.scandir("mnt/group")
names = [next(entries).name for _ in range(1500)]
os.replace("new.h5", "group.h5")
time.sleep(1)
names += [entry.name for entry in entries]
assert names == [f"d{number:04}" for number in range(5000)]
# Those before had reached the kernel, which gives them back in its own time.
for name in names[1700:]:
    assert pathlib.Path("mnt/group", name).read_text() == f"newer {name}\n", name
END
}

@test "a directory's files are opened for a listing only once its reader examines them" {
    mkdir files
    python - <<'END'
import h5py, shutil
h5py.File("files/f0000.h5", "w").close()
for number in range(1, 5000):
    shutil.copy("files/f0000.h5", f"files/f{number:04}.h5")
END
    mount_source files --cache-size 4G
    python - <<'END'
import os
pairs = list(zip(os.scandir("mnt"), os.scandir("mnt")))
assert len(pairs) == 5000
END
    (($(statistic .memory.nodes) < 1500))
    same "$(python -c 'import os; print(sum(e.stat().st_nlink for e in os.scandir("mnt")))')" 5000
    (($(statistic .operations.lookup.count) < 2500))
}

@test "a plain listing of many subgroups opens only its first page" {
    python - <<'END'
import h5py
with h5py.File("groups.h5", "w") as file:
    for number in range(5000):
        file.create_group(f"g{number:04}")
END
    mount_source groups.h5
    same "$(python -c 'import os; print(len(os.listdir("mnt")))')" 5000
    (($(statistic .memory.nodes) < 1500))
}

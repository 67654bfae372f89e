#!/usr/bin/env bats
# HDF5's types, layouts and links, against h5py.

load helpers

write() {
    python -m hdf5_files "$@"
}

# equals_h5py SOURCE compares by the usual routes, and then by libhdf5's.
equals_h5py() {
    local route
    for route in usual library; do
        SLABFS_ROUTE=$route mount_source --raw "$1"
        python -m hdf5_compare "$1" mnt
        slabfs unmount mnt
    done
}

# fails_with NAME CAUSE: the file is not empty, and reading it is EIO with this cause.
fails_with() {
    [[ -s mnt/$1 ]]
    run ! cat "mnt/$1"
    contains "$output" "Input/output error"
    contains "$(grep -F "/$1" mnt/.slabfs/errors)" "$2"
}

@test "every listing, dataset and attribute of the corpus equals h5py's, or fails alone" {
    needs_corpus
    mount_source --raw "$CORPUS/hdf5"
    python -m hdf5_compare "$CORPUS/hdf5" mnt >counts || {
        cat counts
        false
    }
    echo "# $(<counts)" >&3
}

@test "every type equals h5py's, whole, compressed, partly written or unwritten" {
    write types types.h5
    equals_h5py types.h5
    same "$(slabfs cat types.h5 committed)" \
        "compound {a: uint8[2][3], b: string, c: complex64, d: enum of uint8 {ON = 1}}"
    same "$(slabfs cat types.h5 terminated spaced)" $'a b   \na\nabcdef\na b\nabcdef'
    local name routes=()
    for name in be_f8 records_gzip strings strings_gzip compact int12 mixed scaled; do
        routes+=("$(slabfs cat types.h5 "$name.info" | jq -r .plan.route)")
    done
    same "${routes[*]}" "direct chunks direct chunks memory library library library"
}

@test "what a writer never filled is zeros, not another dataset's bytes" {
    write never_filled never.h5
    local route
    for route in usual library; do
        same "$(SLABFS_ROUTE=$route slabfs cat never.h5 other.json never.json)" \
            $'[77,77,77,77,77,77,77,77]\n[1,1,1,1,0,0,0,0]'
    done
}

@test "virtual datasets equal h5py's: strided, reshaped, converted, nested and unlimited" {
    write virtuals virtual.h5
    equals_h5py virtual.h5
    mount_source virtual.h5
    same "$(jq -c .shape mnt/series.info mnt/interleaved.info)" $'[8,3]\n[15,3]'
    same "$(jq -r .plan.route mnt/many.info)" mapped
    python - <<'END'
import random, h5py, numpy
generator = random.Random(5)
with h5py.File("virtual.h5") as file:
    for name, dataset in file.items():
        whole = dataset[()]
        for _ in range(10):
            index = tuple(slice(generator.randrange(size), None, generator.randint(1, 4))
                          for size in whole.shape)
            text = ",".join(f"{part.start}::{part.step}" for part in index)
            assert (numpy.load(f"mnt/{name}@{text}.npy") == whole[index]).all(), (name, text)
END
}

@test "a missing virtual source fails its own bytes, until it appears" {
    write broken_virtuals broken.h5
    mount_source broken.h5
    fails_with holed 'the virtual source "page" in "later.h5"'
    cmp mnt/page <(dd if=mnt/holed bs=4096 skip=2 count=1 status=none)
    same "$(cat mnt/holed@-1.txt)" -1
    cp broken.h5 later.h5
    eventually cmp mnt/page mnt/holed@1024:2048
}

@test "a refused source does not end its series" {
    umask 022
    write broken_virtuals broken.h5
    tee gone{0,1,2}.h5 <broken.h5 >/dev/null
    chmod 600 gone1.h5
    mount_source broken.h5
    same "$(jq -c .shape mnt/no_series.info)" "[3072]"
    fails_with no_series "fewer users may read it"
    cmp mnt/page mnt/no_series@2048:
}

@test "a virtual dataset whose source does not fit, or is itself, gives no data" {
    mkdir inside
    write broken_virtuals inside/broken.h5
    cp inside/broken.h5 secret.h5
    mount_source inside/broken.h5
    fails_with circle "in a circle"
    fails_with misshapen "its shape is not what its mapping says"
    fails_with mistyped "its type cannot be converted"
    fails_with no_series '"gone0.h5"'
    fails_with outside "outside the source's directory"
    slabfs cat --allow-outside . inside/broken.h5 outside | cmp - mnt/page
}

@test "external storage equals h5py's from any directory, and a short file is not padded" {
    mkdir inside
    write external_storage inside/external.h5
    equals_h5py inside/external.h5
    truncate -s 8192 inside/c.raw
    rm inside/b.raw
    mount_source inside/external.h5
    same "$(cat mnt/whole@10,:3.csv mnt/split@11::9,99.csv)" $'1000\n1001\n1002\n1199\n2099\n2999'
    fails_with whole 'the external file "c.raw"'
    fails_with split 'the external file "b.raw"'
}

@test "no external link or storage shows a file that is outside, hidden or more private" {
    mkdir -p inside/.hidden
    python - <<'END'
import os, h5py
names = {"up": "../secret.h5", "absolute": os.path.abspath("secret.h5"), "symlink": "escape.h5",
         "hidden": ".hidden/secret.h5", "private": "private.h5", "allowed": "public.h5"}
os.symlink("../secret.h5", "inside/escape.h5")
with h5py.File("inside/main.h5", "w") as main:
    for name, path in names.items():
        with h5py.File(os.path.join("inside", path), "w") as file:
            file["value"] = 42
        main[f"link_{name}"] = h5py.ExternalLink(path, "/value")
        main.create_dataset(f"raw_{name}", (4,), "u1", external=[(path, 0, 4)])
END
    chmod 644 inside/main.h5 inside/public.h5
    chmod 600 inside/private.h5
    mount_source inside/main.h5
    same "$(cat mnt/link_allowed.txt mnt/raw_allowed@1.txt)" $'42\n72'
    local name
    for name in up absolute symlink hidden private; do
        [[ -L mnt/link_$name && ! -e mnt/link_$name ]]
        fails_with "raw_$name" "the external file"
    done
}

@test "a damaged chunk index or heap is an error and never a fill value" {
    write damaged_parts damaged.h5
    mount_source damaged.h5
    fails_with indexed "chunk index is damaged"
    fails_with words "heap of variable-length values"
    same "$(cat mnt/sound.json)" "[0,1,2]"
    same "$(jq -c '.attributes | [.kept, (.lost | has("error"))]' mnt/sound.info)" "[7,true]"
}

@test "hostile sizes work in bounded memory, or are refused at a stated limit" {
    write hostile_sizes hostile.h5
    [[ ${SLABFS_SANITIZER:-} ]] || ulimit -d 1000000
    mount_source hostile.h5
    same "$(cat mnt/exabytes@-1,-1.txt mnt/huge_plain_chunk@-1.txt)" $'3\n0'
    fails_with too_large "more than 8 EiB"
    fails_with huge_chunk "limit of 2 GiB"
    fails_with deep_type "nested more than 32 deep"
    fails_with layer6 "overlap too many times"
    run ! slabfs cat hostile.h5 bomb29/page
}

@test "a large group is described in batches, whether or not it is listed first" {
    write large_group large.h5
    local walk
    for walk in 'os.listdir("mnt")' '[f"d{n}" for n in range(3000)]'; do
        mount_source large.h5
        python -c "
import os
for name in $walk:
    assert int.from_bytes(open(f'mnt/{name}', 'rb').read(), 'little') == int(name[1:])"
        (($(statistic .workers.requests) < 200))
        slabfs unmount mnt
    done
}

@test "datasets that are alike keep their own values behind a user block" {
    # The field's name makes each header as long as the user block. With the values stored in
    # reverse, most headers then agree with their neighbour's on an offset that leaves it out.
    python - <<'END'
import h5py, numpy
dtype = numpy.dtype([("n" * 344, "<i8")])
with h5py.File("x.h5", "w", userblock_size=512) as file:
    datasets = [file.create_dataset(f"{number:03}", (64,), dtype) for number in range(200)]
    assert 512 in numpy.diff([h5py.h5o.get_info(dataset.id).addr for dataset in datasets])
    for place in reversed(range(200)):
        number = place ^ (place % 10 < 2)
        datasets[number][...] = numpy.full(64, number).view(dtype)
END
    same "$(slabfs cat x.h5 {000..199} | od -An -td8 -w512 | awk '{print $1}')" "$(seq 0 199)"
}

@test "the attributes of a large group come in batches too, and each dataset has its own" {
    python - <<'END'
import h5py
with h5py.File("x.h5", "w") as file:
    for number in range(600):
        dataset = file.create_dataset(f"d{number:03}", data=[number])
        if number % 7:
            dataset.attrs.update(number=number, text=str(number) * (2000 if number % 50 == 1 else 2))
END
    mount_source x.h5
    python - <<'END'
import h5py, json
for name, dataset in h5py.File("x.h5").items():
    assert json.load(open(f"mnt/{name}.info"))["attributes"] == dict(dataset.attrs), name
END
    (($(statistic .workers.requests) < 400))
}

@test "files that were opened ahead of a reader are not served once they have changed" {
    write many_files runs
    mount_source runs
    same "$(cat mnt/run[01]?.h5/number.txt)" "$(seq 0 19)"
    cp runs/run00.h5 runs/run21.h5
    same "$(cat mnt/run2[012].h5/number.txt)" $'20\n0\n22'
    same "$(cat mnt/run3?.h5/number.txt)" "$(seq 30 39)"
}

# with_writer LIBVER MODE COMMAND... runs while a writer holds live.h5 open with [1,2,3] flushed.
with_writer() {
    python - "$@" <<'END'
import subprocess, sys, h5py
with h5py.File("live.h5", "w", libver=sys.argv[1]) as file:
    dataset = file.create_dataset("log", (0,), "i4", maxshape=(None,), chunks=(2,))
    if sys.argv[2] == "swmr":
        file.swmr_mode = True
    file.flush()
    dataset.resize((3,))
    dataset[:] = [1, 2, 3]
    (dataset if sys.argv[2] == "alone" else file).flush()
    result = subprocess.run(sys.argv[3:])
sys.exit(result.returncode)
END
}

@test "a file that its writer holds open gives its flushed data, or says why not" {
    same "$(with_writer earliest plain "$SLABFS" cat live.h5 log.json)" "[1,2,3]"
    same "$(with_writer earliest alone "$SLABFS" cat live.h5 log.json)" "[1,2,3]"
    same "$(with_writer latest swmr "$SLABFS" cat live.h5 log.json)" "[1,2,3]"
    run -1 with_writer latest plain "$SLABFS" cat live.h5 log.json
    contains "$output" "a writer has the file open without SWMR"
}

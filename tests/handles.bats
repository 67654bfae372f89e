#!/usr/bin/env bats
# The handle pool, and the processes behind a mount.

load helpers

write_files() {
    mkdir -p data
    python - <<END
import h5py, numpy
for index in range($1):
    with h5py.File(f"data/{index}.h5", "w") as file:
        file["plain"] = numpy.arange(1000) + index
        file.create_dataset("packed", data=numpy.arange(1000) + index, compression="gzip")
        file.create_dataset("scaled", data=numpy.arange(1000) + index, scaleoffset=0)
        file["text"] = ["a", "bc"]
END
}

descriptors_on_data() {
    find /proc/[0-9]*/fd -lname "$PWD/data/*" 2>/dev/null | wc -l
}

everything_is_closed() {
    [[ $(statistic '.handles | [.open_files, .open_objects, .opened - .closed] | max') == 0 &&
        $(descriptors_on_data) == 0 ]]
}

# bats test_tags=concurrent
@test "after a workload and the idle time, all that was opened is closed" {
    write_files 6
    mount_source --idle-close 0.3 data
    printf '%s\n' mnt/{0..5}.h5/{plain,packed,scaled,text}{,.json,.info,@1} | xargs -P 4 -n 3 cat >/dev/null
    (($(statistic .handles.opened) >= 6))
    eventually everything_is_closed
    same "$(<mnt/3.h5/scaled@5.txt)" 8
    eventually everything_is_closed
}

@test "the pool holds --max-open-files, and reopens what it has closed" {
    write_files 12
    mount_source --max-open-files 3 --idle-close 100 data
    for round in 1 2; do
        for index in {0..11}; do
            same "$(<"mnt/$index.h5/scaled@$round.txt")" $((index + round))
            (($(statistic .handles.open_files) <= 3))
        done
    done
    same "$(statistic .handles.open_files)" 3
}

@test "reading the statistics and the errors opens no source" {
    write_files 1
    mount_source --idle-close 0.1 data/0.h5
    eventually everything_is_closed
    opened=$(statistic .handles.opened)
    cat mnt/.slabfs/{errors,stats.json} >/dev/null
    same "$(statistic .handles.opened)" "$opened"
}

@test "after unmount no process and no descriptor is left" {
    write_files 1
    mount_source --idle-close 100 data/0.h5
    cat mnt/scaled mnt/text >/dev/null
    daemon=$(daemon_of mnt)
    mapfile -t workers < <(pgrep -P "$daemon")
    ((${#workers[@]} > 0))
    slabfs unmount mnt
    for process in "$daemon" "${workers[@]}"; do
        has_exited "$process"
    done
    same "$(descriptors_on_data)" 0
}

@test "a writer can open the source while it is mounted, and its data then shows" {
    write_files 1
    mount_source --idle-close 100 data/0.h5
    same "$(<mnt/scaled@0.txt)" 0
    python -c 'import h5py; h5py.File("data/0.h5", "r+")["scaled"][0] = 42'
    shows_new_value() { [[ $(<mnt/scaled@0.txt) == 42 ]]; }
    eventually shows_new_value
}

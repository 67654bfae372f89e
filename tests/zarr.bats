#!/usr/bin/env bats
# DIR/.zarr/, read by zarr, xarray and Dask.

load helpers

@test "zarr reads every type as h5py does, and what is left out is named" {
    python -m zarr_checks write_plain source.h5
    mount_source source.h5
    python -m zarr_checks check_plain source.h5
}

# bats test_tags=concurrent
@test "xarray sees a netCDF file's values, coordinates and attributes" {
    python -m zarr_checks write_netcdf source.nc
    mount_source source.nc
    python -m zarr_checks check_identical source.nc
}

@test "an axis takes no coordinate but its own scale" {
    python - <<'END'
import h5py, numpy
with h5py.File("x.h5", "w") as file:
    for path, first in ("A/x", 1), ("B/x", 10), ("x", 100), ("A/y", 1000):
        file[path] = first * numpy.arange(1, 4)
        file[path].make_scale()
    file["dim_3"], file["back\\slash"] = [7, 8, 9], [0]
    for name, scales in {"own": ["x"], "far": ["A/x"], "free": ["A/y"], "C/both": ["A/x", "B/x"]}.items():
        file[name] = numpy.zeros([3] * len(scales))
        for axis, scale in enumerate(scales):
            file[name].dims[axis].attach_scale(file[scale])
    file["plain"] = numpy.zeros(3)
END
    mount_source x.h5
    python - <<'END'
import json, xarray
root = xarray.open_zarr("mnt/.zarr")
assert list(root.own.x) == [100, 200, 300]
assert not root.far.coords and not root.plain.coords and root.free.dims == ("y",)
assert xarray.open_zarr("mnt/.zarr", group="C").both.dims == ("x", "/B/x")
assert list(json.load(open("mnt/.zarr/.zmetadata"))["left_out"]) == ["back\\slash"]
END
}

@test "open_zarr equals open_dataset for real netCDF-4 files" {
    needs_corpus
    mount_source "$CORPUS/hdf5"
    python -m zarr_checks check_corpus "$CORPUS/hdf5"
}

@test "a chunk that cannot be read is an error, never a missing chunk" {
    python -m namespace_files unreadable source.h5
    mount_source source.h5
    local name
    for name in bad torn; do
        run ! python -c "import zarr; zarr.open('mnt/.zarr', mode='r')['$name'][:]"
        contains "$output" "Input/output error"
    done
}

@test "a table is a store of its vectors and keys" {
    printf '%s\n' "a 1 0" "b 0 2" >table.txt
    mount_source table.txt
    same "$(python -c "
import zarr
store = zarr.open_consolidated('mnt/.zarr', mode='r')
print({name: array[:].tolist() for name, array in store.items()})")" \
        "{'keys': ['a', 'b'], 'vectors': [[1.0, 0.0], [0.0, 2.0]]}"
}

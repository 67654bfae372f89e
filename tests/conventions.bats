#!/usr/bin/env bats
# Files give the values that the libraries which wrote them read back.

load helpers

# Runs Python with h5py, numpy, and the modules that write and check these files.
script() {
    python -c "import h5py, numpy, convention_files as files, convention_checks as check
$1"
}

# is_broken FILE CAUSE: reading fails, and the log names the cause and the remedy.
is_broken() {
    run ! cat "$1"
    contains "$(grep -F -- "$2" mnt/.slabfs/errors)" --raw
}

@test "netCDF variables equal xarray's, bit for bit" {
    script 'files.netcdf("all.nc"); files.xarray_written("xarray.nc")'
    mount_source .
    script '
import xarray
assert check.netcdf("all.nc", "mnt/all.nc") > 180
assert check.netcdf("all.nc", "mnt/all.nc/sub", "sub") == 1
assert check.netcdf("xarray.nc", "mnt/xarray.nc") == 5
dataset = xarray.open_dataset("all.nc", decode_times=False)
for name in "i2_7_3", "u1_None_2", "i8_7_0", "unsigned", "names", "short":
    check.same_slices(f"mnt/all.nc/{name}", dataset[name].values)'
    same "$(cat mnt/all.nc/air@0.csv)" 270.50998
    same "$(cat mnt/all.nc/i8_7_0@0,0.json)" null
    same "$(cat mnt/xarray.nc/site)" $'a\nbé\n\nd'
    [[ ! -e mnt/all.nc/letters ]]

    same "$(jq -c '[.decoded.convention, .decoded.scale_factor, .attributes]' mnt/all.nc/air.info)" \
        '["netCDF",[0.01],{"units":"K"}]'
    contains "$(grep -w air mnt/all.nc/.tree)" netCDF
    same "$(jq -r .plan.route mnt/all.nc/f8_None_0@0.info)" chunks
    same "$(slabfs cat --raw all.nc air@0.csv)" 27051
    contains "$(slabfs ls --raw all.nc)" letters
}

@test "short netCDF variables of labels and strings end in the fill that netCDF4 reads" {
    script '
import json, netCDF4, subprocess, os
labels = {"clear": 0, "cumulus": 1, "missing": 255}
with netCDF4.Dataset("x.nc", "w") as file:
    file.createDimension("t", None)
    file.createVariable("longest", "i4", "t")[:] = [1, 2, 3]
    file.createVariable("sky", file.createEnumType("u1", "cloud", labels), "t")[0] = numpy.uint8(1)
    file.createVariable("filled", str, "t", fill_value="not available")[0] = "a"
    file.createVariable("bare", str, "t")[0] = "a"
def cat(name):
    return subprocess.check_output([os.environ["SLABFS"], "cat", "x.nc", name])
with netCDF4.Dataset("x.nc") as file:
    file.set_auto_mask(False)
    assert list(cat("sky.bin")) == list(file["sky"][:]) == [1, 255, 255]
    for name in "filled", "bare":
        assert json.loads(cat(f"{name}.json")) == list(file[name][:]), name'
}

@test "an offset that float32 cannot resolve keeps packed values apart" {
    script '
import netCDF4
with netCDF4.Dataset("x.nc", "w") as file:
    file.createDimension("x", 101)
    variable = file.createVariable("longitude", "i2", "x", fill_value=-32767)
    variable.setncatts({"scale_factor": 1e-6, "add_offset": 151.2})
    variable[:] = numpy.linspace(151.2, 151.2001, 101)
    assert len(set(variable[:])) == 101
    variable[:].filled().tofile("expected")'
    slabfs cat x.nc longitude | cmp - expected
}

@test "a group that is one array can be a table's keys or vectors" {
    script '
with h5py.File("x.h5", "w") as file:
    files.sparse_group(file, "X", (2, 3), numpy.float32([1.5, 2.5]), [0, 2], [0, 1, 2])
    for name, mask in ("whole", [False, False]), ("holed", [False, True]):
        file[f"{name}/values"], file[f"{name}/mask"] = ["a", "b"], mask
        file[name].attrs["encoding-type"] = "nullable-string-array"
    file["labels/codes"], file["labels/categories"] = numpy.int8([1, 0]), ["b", "c"]
    file["labels"].attrs["encoding-type"] = "categorical"'
    for keys in whole labels; do
        same "$(slabfs cat --vectors X --keys "$keys" x.h5 by-key/b.txt)" "0.0 0.0 2.5"
    done
    contains "$(slabfs nearest --vectors X --keys whole x.h5 a)" $'b\t0'
    run -1 slabfs cat --vectors X --keys holed x.h5 keys
    contains "$output" "the key of row 1 is missing"
    run -1 slabfs cat --vectors / x.h5 keys
    contains "$output" "not a dataset"
}

@test "text in a single-byte encoding that netCDF or pandas declares reads as in Python" {
    script '
import json, netCDF4, os, pandas, subprocess
encodings = [*(f"latin{n}" for n in range(1, 10)), *(f"iso8859_{n}" for n in range(1, 17) if n != 12),
             *(f"cp125{n}" for n in "0123467"), "Latin-1", "ISO-8859-15", "windows-1252", "koi8_r", "KOI8-U"]
texts = {name: bytes(range(1, 256)).decode(name, "ignore") for name in encodings} | {"shift_jis": "C:\\~"}
with netCDF4.Dataset("x.nc", "w") as file:
    file.createDimension("n", 2)
    file.createDimension("length", 255)
    for name, text in (texts | {"lying": ""}).items():
        variable = file.createVariable(name, "S1", ("n", "length"))
        stored = text.encode(name) if text else b"\x81"
        variable[:] = numpy.array([stored, b""], "S255").view("S1").reshape(2, -1)
        variable._Encoding = name if text else "cp1252"
for name, text in texts.items():
    shown = subprocess.check_output([os.environ["SLABFS"], "cat", "x.nc", f"{name}.json"])
    assert json.loads(shown) == [text, ""], name
pandas.DataFrame({"é": [1, 2]}, ["ü", "ß"]).to_hdf("x.h5", "df", encoding="latin-1")'
    mount_source .
    is_broken mnt/x.nc/lying.json "not in cp1252"
    same "$(cat mnt/x.h5/df{,@é}.csv | lines_of)" "index,é ü,1 ß,2 1 2"
}

@test "a missing time in a level of a pandas index is NaT" {
    script '
import pandas
times = pandas.to_datetime(["2020-01-01 00:00:00.000000001", None])
pandas.DataFrame({"x": [1, 2]}, pandas.MultiIndex.from_arrays([times, [7, 8]])).to_hdf("x.h5", "df")
times.values.view("i8").tofile("expected")'
    slabfs cat x.h5 df@level_0.bin | cmp - expected
}

@test "a column is picked and decoded whatever is in its name" {
    script '
with h5py.File("x.h5", "w") as file:
    obs = file.create_group("obs")
    obs.attrs.update({"encoding-type": "dataframe", "_index": "a", "column-order": ["a,b", "I@3", "T/B"]})
    obs.update({"a": [1, 2], "a,b": [3, 4], "I@3": [5, 6], "T/B": numpy.int8([1, 0])})
    obs["__categories/T/B"] = ["u", "v"]
    obs["T/B"].attrs["categories"] = obs["__categories/T/B"].ref
    file["records"] = numpy.array([(1, 3, 5)], [(name, "i4") for name in ["a", "a,b", "I@3"]])'
    same "$(slabfs cat x.h5 obs/T/B.csv obs.tsv | tr '\t' ' ' | lines_of)" "v u a a,b I@3 T/B 1 3 5 v 2 4 6 u"
    same "$(slabfs cat x.h5 {obs,records}@a%2Cb,I%403@0.json | jq -c . | uniq)" '{"a,b":3,"I@3":5}'
}

@test "a scale_factor counts only where the file declares the convention" {
    script '
for name in "plain", "cf", "old":
    with h5py.File(f"{name}.h5", "w") as file:
        file["x"] = numpy.float32([0, 1])
        file["x"].make_scale("x")
        for index in range(40):
            file[f"v{index}"] = numpy.int16([100, 200])
            file[f"v{index}"].attrs["scale_factor"] = 0.5
            file[f"v{index}"].dims[0].attach_scale(file["x"])
        if name == "cf":
            file.attrs["Conventions"] = "CF-1.8"
        if name == "old":
            file["x"].attrs["_Netcdf4Dimid"] = 0
with h5py.File("links.h5", "w") as file:
    file["outer"] = h5py.ExternalLink("cf.h5", "v0")
    file["soft"] = h5py.SoftLink("outer")'
    mount_source .
    same "$(cat mnt/plain.h5/v{0..39}@0.csv | uniq)" 100
    same "$(jq -c '[.decoded, .attributes.scale_factor]' mnt/plain.h5/v0.info)" '[null,0.5]'
    same "$(cat mnt/{cf,old}.h5/v{0..39}@0.csv mnt/links.h5/{outer,soft}@0.csv | uniq)" 50.0
}

@test "a plain file's datasets cost no more requests than with --raw" {
    script '
with h5py.File("plain.h5", "w") as file:
    for index in range(1000):
        file.create_dataset(f"d{index}", data=[index]).attrs["units"] = "m"'
    mount_source --raw plain.h5
    cat mnt/d{0..999} >/dev/null
    local raw
    raw=$(statistic .workers.requests)
    slabfs unmount mnt
    mount_source plain.h5
    cat mnt/d{0..999} >/dev/null
    (($(statistic .workers.requests) < raw + 100))
}

# bats test_tags=concurrent
@test "MATLAB variables have MATLAB's axis order and types" {
    mount_source .
    script '
normal = files.random.normal
numbers = {
    "matrix": normal(size=(700, 300)), "gzip": normal(size=(900, 400)).astype("f4"),
    "cube_gzip": numpy.arange(120000, dtype="i4").reshape(30, 40, 100),
    "four": numpy.arange(360, dtype="u2").reshape(3, 4, 5, 6), "row": normal(size=(1, 9)),
    "logical": normal(size=(30, 7)) > 0, "complex": normal(size=(8, 5)) * (1 + 2j),
}
empty = {"none": numpy.zeros((0, 3), "i2"), "no_flags": numpy.zeros((2, 0), bool)}
texts = {"word": "héllo 😀", "blank": "", "rows": ["abcd", "é😀f", "ghij"]}
files.matlab("all.mat", numbers | empty | texts)
for name, value in numbers.items():
    check.same_slices(f"mnt/all.mat/{name}", value)
for name, value in (empty | texts).items():
    check.same_array(f"mnt/all.mat/{name}", value)
check.same_slices("mnt/all.mat/rows", numpy.array(texts["rows"]))

with open("all.mat", "rb") as source, open("headless.mat", "wb") as copy:
    copy.write(bytes(20) + source.read()[20:])
check.same_array("mnt/headless.mat/matrix", numbers["matrix"].T)'
    same "$(cat mnt/all.mat/word)" "héllo 😀"
}

# bats test_tags=concurrent
@test "AnnData's matrices, labels and masks equal anndata's" {
    script 'files.anndata_written("cells.h5ad")'
    mount_source cells.h5ad
    script '
import anndata
assert check.anndata("cells.h5ad", "mnt") == 8
obs = anndata.read_h5ad("cells.h5ad").obs
check.same_slices("mnt/obs/leiden", obs.leiden.to_numpy())
check.same_slices("mnt/obs/batch", obs.batch.to_numpy())
check.same_slices("mnt/obs/count", obs["count"].to_numpy("f8", na_value=numpy.nan))
check.same_slices("mnt/obs@score", obs.score.values)
expected = obs[["gaps", "count", "leiden"]][5:90:2].to_csv(index=False)
assert open("mnt/obs@5:90:2@gaps,count,leiden.csv").read() == expected'
    same "$(ls mnt/X)" $'data\nindices\nindptr'
    same "$(jq -c '[.decoded.convention, .decoded.shape, .attributes]' mnt/X/.info)" \
        '["AnnData",[120,90],{}]'
}

@test "sparse entries may be unsorted and repeated, as in SciPy" {
    mount_source .
    script '
import scipy.sparse
parts = {}
with h5py.File("sparse.h5", "w") as file:
    for code in "f4", "f8", "i1", "i2", "u4", "i8", "c8", "?":
        for kind, shape in ("csr", (3000, 40)), ("csc", (40, 3000)):
            indptr = numpy.r_[0, numpy.sort(files.random.integers(0, 90000, 3000))]
            indices = files.random.integers(0, 40, indptr[-1])
            data = (files.random.normal(size=indptr[-1]) * 99).astype(code)
            name = kind + numpy.dtype(code).name
            parts[name] = getattr(scipy.sparse, f"{kind}_matrix")((data, indices, indptr), shape)
            files.sparse_group(file, name, shape, data, indices, indptr, f"{kind}_matrix")
for name, matrix in parts.items():
    check.same_slices(f"mnt/sparse.h5/{name}", matrix.toarray(), 4)'
}

# large_csc [ROWS COLUMNS ENTRIES] writes the CSC matrix X, unsorted and with repeated entries, and
# its dense bytes. By default the entries take 9.6 MB.
large_csc() {
    script "shape, entries = (${1:-3001}, ${2:-2503}), ${3:-1200000}"'
import scipy.sparse
indptr = numpy.r_[0, numpy.sort(files.random.integers(0, entries, shape[1] - 1)), entries]
indices = files.random.integers(0, shape[0], indptr[-1], "i4")
data = files.random.normal(size=indptr[-1]).astype("f4")
with h5py.File("sparse.h5", "w") as file:
    files.sparse_group(file, "X", shape, data, indices, indptr, "csc_matrix")
numpy.save("dense", scipy.sparse.csc_matrix((data, indices, indptr), shape).toarray("C"))'
}

# bats test_tags=concurrent
@test "compressed columns that outgrow the cache are read a few times, not once for each band" {
    large_csc
    mount_source --cache-size 1M sparse.h5
    cmp mnt/X.npy dense.npy
    (($(statistic .bytes.read_from_source) < 20 * 9600000))
    script '
dense = numpy.load("dense.npy")
for text in "7", "3000,5:", "100:190:7,3::5", "0:2,:1000:2", "2990:,:-1", ":,9":
    check.same_array(f"mnt/X@{text}", eval(f"dense[{text}]"))'
    same "$(find cache -type f)" ""
}

# bats test_tags=concurrent
@test "compressed columns that several threads copy add up repeated entries in their stored order" {
    large_csc 9001 9973 3000000
    mount_source --cache-size 32M --threads 4 sparse.h5
    cmp mnt/X.npy dense.npy
    same "$(find "/proc/$(statistic .pid)/fd" -lname "$PWD/cache/*" | wc -l)" 1
}

@test "the copies of many matrices of compressed columns share one descriptor" {
    large_csc
    mkdir data
    for number in 1 2 3; do cp sparse.h5 "data/$number.h5"; done
    mount_source --cache-size 1M data
    for number in 1 2 3; do cmp -n 3M "mnt/$number.h5/X.npy" dense.npy; done
    for number in 1 2 3; do cmp "mnt/$number.h5/X.npy" dense.npy; done
    same "$(find "/proc/$(statistic .pid)/fd" -lname "$PWD/cache/*" | wc -l)" 1
}

@test "compressed columns that outgrow the cache read the same with no place for a copy" {
    large_csc
    XDG_CACHE_HOME=$PWD/dense.npy TMPDIR=$PWD/missing slabfs cat --cache-size 2M sparse.h5 X.npy \
        2>errors | cmp - dense.npy
    contains "$(cat errors)" "without a copy by rows"
}

@test "a sparse row costs its own entries, and compressed columns are not read for each request" {
    script '
import scipy.sparse
matrix = scipy.sparse.random(4000, 2000, 0.05, "csr", "f4", 0)
with h5py.File("sparse.h5", "w") as file:
    for name, m in ("csr", matrix), ("csc", matrix.tocsc()):
        files.sparse_group(file, name, m.shape, m.data, m.indices, m.indptr, f"{name}_matrix")
matrix.toarray().tofile("expected")'
    mount_source sparse.h5
    cat mnt/csr@1234 >/dev/null
    (($(statistic .bytes.read_from_source) < 100000))
    cmp mnt/csc.bin expected
    (($(statistic .bytes.read_from_source) < 100000000))
}

@test "one column of compressed rows reads the indices, and few of the values" {
    script '
import scipy.sparse
m = scipy.sparse.random(400, 20000, 0.1, "csr", "f8", 0)
with h5py.File("sparse.h5", "w") as file:
    files.sparse_group(file, "X", m.shape, m.data, m.indices, m.indptr)
m[:, 7].toarray().tofile("expected")'
    mount_source sparse.h5
    cmp mnt/X@:,7 expected
    (($(statistic .bytes.read_from_source) < 800000 * (4 + 2)))
}

@test "a name that is made up for an index hides no column" {
    script '
import pandas
def frame(columns, *levels):
    index = pandas.MultiIndex.from_arrays([[10], [20]], names=levels) if levels else [10]
    return pandas.DataFrame([[1, 2]], index, columns)
frame(["index", "level_0"]).to_hdf("x.h5", "twice")
frame(["level_0", "level_0_"], None, None).to_hdf("x.h5", "levels")
frame(["a", "b"], None, "level_0").to_hdf("x.h5", "later")
frame(["a", "b"], "id", "id").to_hdf("x.h5", "alike")
frame(pandas.MultiIndex.from_tuples([("a.b", "c"), ("a", "b.c")])).to_hdf("x.h5", "dots")'
    same "$(slabfs cat x.h5 twice.csv twice@level_0.csv | lines_of)" "level_0_,index,level_0 10,1,2 2"
    same "$(slabfs cat x.h5 levels.csv | lines_of)" "level_0__,level_1,level_0,level_0_ 10,20,1,2"
    same "$(slabfs cat x.h5 later.csv later@level_0.csv | lines_of)" "level_0_,level_0,a,b 10,20,1,2 20"
    same "$(slabfs cat x.h5 alike.csv alike@level_1.csv | lines_of)" "id,level_1,a,b 10,20,1,2 20"
    run -1 slabfs cat x.h5 dots.csv
    contains "$output" "two columns are named a.b.c"
}

@test "pandas frames equal read_hdf's, and nothing is unpickled" {
    mount_source .
    script '
for key in files.pandas_written("frames.h5"):
    check.pandas_frame("frames.h5", key, "mnt/frames.h5")'
    same "$(cat mnt/frames.h5/pickled@:2@small,n.csv)" $'small,n\n0,0\n1,1'
    is_broken mnt/frames.h5/pickled.csv "text: it holds pickled Python objects"
    same "$(jq -c .decoded.times mnt/frames.h5/plain@:.info)" '{"when":"datetime64[ns]"}'
}

@test "a pandas column of times says what it counts, in each unit that pandas 2 writes" {
    script '
import datetime, pandas
pandas.Series([7], [datetime.date(1, 1, 2)]).to_hdf("times.h5", "dates")
pandas.Series([7], pandas.period_range("1970-03", periods=1, freq="M")).to_hdf("times.h5", "months")
pandas.DataFrame({"wait": pandas.to_timedelta([5])}, pandas.to_datetime([9])).to_hdf("times.h5", "units")
with h5py.File("times.h5", "a") as file:
    file["units/axis1"].attrs["kind"] = numpy.bytes_("datetime64[us]")
    file["units/block0_values"].attrs["value_type"] = numpy.bytes_("timedelta64[s]")'
    same "$(slabfs cat times.h5 {dates,months,units}.csv | xargs)" \
        "index,values 2,7 index,values 2,7 index,wait 9,5"
    same "$(slabfs cat times.h5 {dates,months,units}@:.info | jq -c .decoded.times)" \
        '{"index":"date"}
{"index":"period"}
{"index":"datetime64[us]","wait":"timedelta64[s]"}'
}

@test "any group's columns of equal length are a table, with --raw too" {
    script '
with h5py.File("scan.h5", "w") as file:
    file.update({"data/energy": [1.5, 2.5], "data/counts": [7, 8], "data/note": "a scalar",
                 "data/image": numpy.eye(3), "data/sub/x": [1], "data/gone": h5py.SoftLink("/no"),
                 "data/name": h5py.SoftLink("/names"), "names": ["a", "b,c"],
                 "ragged/a": [1, 2], "ragged/b": [3], "ragged/c": [4, 5]})'
    same "$(slabfs cat --raw scan.h5 data.csv)" $'counts,energy,name\n7,1.5,a\n8,2.5,"b,c"'
    mount_source scan.h5
    same "$(cat mnt/data.csv)" $'counts,energy,name\n7,1.5,a\n8,2.5,"b,c"'
    same "$(cat mnt/data@energy,counts.tsv)" $'energy\tcounts\n1.5\t7\n2.5\t8'
    same "$(jq -c . mnt/data@:1.json)" '[{"counts":7,"energy":1.5,"name":"a"}]'
    same "$(cat mnt/ragged@c,a.csv)" $'c,a\n4,1\n5,2'
    is_broken mnt/ragged.csv "a has 2 values and b has 1"
    [[ ! -e mnt/data@energy,nothing.csv && ! -e mnt/data@energy,energy.csv ]]
}

@test "a broken convention names its cause and --raw, and the members still read" {
    script '
with h5py.File("broken.h5", "w") as file:
    file.attrs["Conventions"] = "CF-1.8"
    file.create_dataset("packed", data=[1]).attrs["scale_factor"] = "ten"
    files.sparse_group(file, "backwards", (3, 3), [1, 2, 3], [0, 1, 2], [0, 2, 1, 3])
    files.sparse_group(file, "outside", (1, 3), [1], [3], [0, 1])
    files.sparse_group(file, "overrun", (1, 3), [1], [0], [0, 2])
    files.sparse_group(file, "short", (5, 3), [1], [0], [0, 1])
    files.sparse_group(file, "exabytes", (1, 2**62), [1.0], [0], [0, 1])
    files.sparse_group(file, "endless", (1, 4), [1], [0], [0, 2**50])
    for part in "endless/data", "endless/indices":
        del file[part]
        file.create_dataset(part, (2**50,), "i4", chunks=(1024,))
    file.update({"labels/codes": [0, 2], "labels/categories": ["a", "b"], "lost/codes": [0],
                 "masked/values": [1, 2], "masked/mask": [True], "obs/i": [1, 2], "obs/a": [1]})
    file["labels"].attrs["encoding-type"] = file["lost"].attrs["encoding-type"] = "categorical"
    file["masked"].attrs["encoding-type"] = "nullable-integer"
    file["obs"].attrs.update({"encoding-type": "dataframe", "_index": "i", "column-order": ["a"]})'
    mount_source broken.h5
    is_broken mnt/packed "scale_factor is not one number"
    is_broken mnt/backwards.csv "indptr runs backwards at 2"
    is_broken mnt/outside.npy "index 3 is outside an axis of 3"
    is_broken mnt/overrun.npy "indptr[1] is outside"
    is_broken mnt/short.npy "indptr has 2 numbers for an axis of 5"
    is_broken mnt/endless.npy "more than the limit of 1048580 entries"
    is_broken mnt/labels.txt "the code 2 is outside the 2 categories"
    is_broken mnt/lost.txt "categories is missing"
    is_broken mnt/masked.csv "differ in shape"
    is_broken mnt/obs.csv "i has 2 values and a has 1"
    run ! cat mnt/exabytes.npy
    same "$(cat mnt/{backwards/indptr,labels/codes,obs/a}.csv | xargs)" "0 2 1 3 0 2 1"
    same "$(slabfs cat --raw broken.h5 packed.csv)" 1
}

@test "real netCDF files equal xarray's" {
    needs_corpus
    mount_source "$CORPUS/hdf5"
    script '
import glob, os
corpus = os.environ["CORPUS"] + "/hdf5"
names = glob.glob("*/*.nc", root_dir=corpus) + ["pyfive/h5netcdf_test.hdf5"]
names.remove("netcdf-c/ref_tst_xplatform2_1.nc")  # xarray cannot open it
assert sum(check.netcdf(f"{corpus}/{name}", f"mnt/{name}") for name in names) > 200'
}

@test "real MATLAB, AnnData and 10x files equal their readers'" {
    needs_corpus
    mount_source "$CORPUS/hdf5"
    script '
import glob, os
corpus = os.environ["CORPUS"] + "/hdf5"
for pattern, compare in ("*/*.mat", check.matlab), ("*/*.h5ad", check.anndata), ("scanpy/*", check.tenx):
    names = glob.glob(pattern, root_dir=corpus)
    assert names and all(compare(f"{corpus}/{name}", f"mnt/{name}") for name in names)'
    same "$(head -1 mnt/scanpy/filtered_feature_bc_matrix.h5/matrix/features.csv)" \
        feature_type,genome,id,name
}

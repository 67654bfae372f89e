VERSION := 0.4.0
BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
C_STANDARD := -std=gnu23
CXX_STANDARD := -std=c++23
# For the linters, the sanitizers and the fuzzers.
LLVM := 22
CLANG := CC=clang-$(LLVM) CXX=clang++-$(LLVM)
# Debian 12's own GCC is too old, and there scripts/install-packages brings Clang.
ifeq ($(origin CC),default)
ifneq ($(shell scripts/check-compilers $(CC) $(CXX) 2>&1),)
CC := clang-$(LLVM)
CXX := clang++-$(LLVM)
endif
endif

PACKAGES := fuse3 libzstd libdeflate zlib liblz4 liblzf blosc libarchive libisal libxxhash jansson \
            libpng
# Other people's headers are included as system headers, so that -Werror judges only our code.
INCLUDES := -Isrc -I. $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) hdf5) \
            $(addprefix -I,$(wildcard /usr/include/dragonbox-*)))
DEFINES := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DSLABFS_VERSION='"$(VERSION)"'
# No fused multiply-add behind our back: decoded values must not depend on the processor.
COMPILE := $(INCLUDES) $(DEFINES) -Wall -Wextra -Werror -pthread -ffp-contract=off -MMD -MP
LIBS := -pthread -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lbz2 -lunistring -lsz -lm
HDF5_LIBS := $(shell $(PKG_CONFIG) --libs hdf5)

# Loading shared libraries takes longer than a small read, above all Debian's libhdf5, which brings
# curl and thirty more for a driver that we never use. So on Debian the programs take the archives.
# libhdf5's functions are exported for filter plugins.
HDF5_ARCHIVE := $(wildcard $(patsubst -L%,%/libhdf5.a,$(filter -L%/hdf5/serial,$(HDF5_LIBS))))
STATIC ?= $(if $(HDF5_ARCHIVE),yes,no)
ifeq ($(STATIC),yes)
ARCHIVES := $(patsubst %,-l:lib%.a,zstd deflate png16 z lz4 xxhash jansson bz2 unistring sz aec)
HDF5_LIBS := $(HDF5_ARCHIVE) -Xlinker '--export-dynamic-symbol=H5*'
endif

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))
PROGRAM_SOURCES := $(wildcard src/cli/*.c mount/*.c)
WORKER_SOURCES := $(wildcard src/hdf5/worker/*.c)
LIBRARY_SOURCES := $(filter-out $(PROGRAM_SOURCES),$(wildcard src/*/*.c src/*/*.cc))
LIBRARY := $(BUILD)/libslabfs.a

.PHONY: all check-compilers clean
all: $(BUILD)/slabfs $(BUILD)/slabfs-hdf5

$(BUILD)/slabfs: $(call objects,$(PROGRAM_SOURCES)) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ARCHIVES) $(LIBS)

# Only the worker links libhdf5.
$(BUILD)/slabfs-hdf5: $(call objects,$(WORKER_SOURCES)) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(HDF5_LIBS) $(ARCHIVES) $(LIBS)

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES))
	$(RM) $@
	$(AR) rcs $@ $^

$(BUILD)/obj/%.o: %.c | check-compilers
	@mkdir -p $(@D)
	$(CC) $(C_STANDARD) $(COMPILE) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/obj/%.o: %.cc | check-compilers
	@mkdir -p $(@D)
	$(CXX) $(CXX_STANDARD) -fno-exceptions -fno-rtti $(COMPILE) $(CPPFLAGS) $(CXXFLAGS) -c -o $@ $<

check-compilers:
	@scripts/check-compilers '$(CC)' '$(CXX)'

clean:
	$(RM) -r $(BUILD)

include $(wildcard scripts/make/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

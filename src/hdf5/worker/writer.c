/* writer.c: the worker's mode for slabfs pack. It stops at the first failure, and the command then
 * discards the file. */
#include "hdf5/worker/writer.h"

#include <hdf5.h>
#include <stdio.h>

#include "base/buffer.h"
#include "hdf5/channel.h"
#include "hdf5/writer_protocol.h"

enum {
    ALIGNMENT = 64,
    ZSTD_FILTER = 32015,
    MOST_TEMPORARIES = 8
};

struct session {
    int descriptor;
    hid_t file, dataset;
    /* Closed after each request. */
    hid_t temporaries[MOST_TEMPORARIES];
    size_t temporary_count;
};

/* A call that is given a failed identifier fails too, so only the last of a chain is checked. */
static hid_t temporary(struct session *session, hid_t identifier)
{
    if (identifier >= 0)
        session->temporaries[session->temporary_count++] = identifier;
    return identifier;
}

static bool close_temporaries(struct session *session)
{
    bool is_done = true;
    while (session->temporary_count)
        is_done &= H5Idec_ref(session->temporaries[--session->temporary_count]) >= 0;
    return is_done;
}

static bool close_dataset(struct session *session)
{
    hid_t dataset = session->dataset;
    session->dataset = H5I_INVALID_HID;
    return dataset < 0 || H5Dclose(dataset) >= 0;
}

/* The default driver refuses a file that has no name, as it cannot find its real path. The stdio
 * driver does not ask, but its buffer could hide a failed write. */
static bool create_file(struct session *session)
{
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", session->descriptor);
    hid_t access = temporary(session, H5Pcreate(H5P_FILE_ACCESS));
    hid_t creation = temporary(session, H5Pcreate(H5P_FILE_CREATE));
    if (H5Pset_fapl_stdio(access) < 0 || H5Pset_alignment(access, 1, ALIGNMENT) < 0 ||
        H5Pset_file_locking(access, false, true) < 0 || H5Pset_obj_track_times(creation, false) < 0)
        return false;
    session->file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    void *stream;
    return H5Fget_vfd_handle(session->file, access, &stream) >= 0 &&
           setvbuf(*(FILE **)stream, nullptr, _IONBF, 0) == 0;
}

static hid_t string_type(struct session *session)
{
    hid_t type = temporary(session, H5Tcopy(H5T_C_S1));
    bool is_done = H5Tset_size(type, H5T_VARIABLE) >= 0 && H5Tset_cset(type, H5T_CSET_UTF8) >= 0;
    return is_done ? type : H5I_INVALID_HID;
}

/* The one that h5py reads as float16. libhdf5 has none of its own before 1.14.4. */
static hid_t half_type(struct session *session)
{
    hid_t type = temporary(session, H5Tcopy(H5T_IEEE_F32LE));
    bool is_done = H5Tset_fields(type, 15, 10, 5, 0, 10) >= 0 && H5Tset_size(type, 2) >= 0 &&
                   H5Tset_ebias(type, 15) >= 0;
    return is_done ? type : H5I_INVALID_HID;
}

static hid_t number_type(struct session *session, const struct writer_request *request)
{
    bool is_float = request->kind == DTYPE_FLOAT, is_signed = request->kind == DTYPE_INT;
    switch (request->item_size) {
    case 1:
        return is_signed ? H5T_STD_I8LE : H5T_STD_U8LE;
    case 2:
        return is_float ? half_type(session) : is_signed ? H5T_STD_I16LE : H5T_STD_U16LE;
    case 4:
        return is_float ? H5T_IEEE_F32LE : is_signed ? H5T_STD_I32LE : H5T_STD_U32LE;
    case 8:
        return is_float ? H5T_IEEE_F64LE : is_signed ? H5T_STD_I64LE : H5T_STD_U64LE;
    default:
        return H5T_NATIVE_LDOUBLE;
    }
}

static bool add_attribute(struct session *session, const char *name, hid_t type, const void *value)
{
    hid_t space = temporary(session, H5Screate(H5S_SCALAR));
    hid_t attribute = H5Acreate2(session->file, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    return H5Awrite(temporary(session, attribute), type, value) >= 0;
}

static bool add_dataset(struct session *session, const struct writer_request *request, hid_t type,
                        hid_t creation)
{
    hsize_t shape[] = {request->shape[0], request->shape[1]};
    hid_t space = temporary(session, H5Screate_simple((int)request->rank, shape, nullptr));
    hid_t link = temporary(session, H5Pcreate(H5P_LINK_CREATE));
    /* Without times, the same table always gives the same file. */
    if (!close_dataset(session) || H5Pset_create_intermediate_group(link, true) < 0 ||
        H5Pset_obj_track_times(creation, false) < 0)
        return false;
    session->dataset =
        H5Dcreate2(session->file, request->name, type, space, link, creation, H5P_DEFAULT);
    return session->dataset >= 0;
}

static hid_t new_creation_list(struct session *session)
{
    return temporary(session, H5Pcreate(H5P_DATASET_CREATE));
}

static bool reserve(struct session *session, const struct writer_request *request, uint64_t *offset)
{
    hid_t creation = new_creation_list(session);
    if (H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY) < 0 ||
        H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER) < 0 ||
        !add_dataset(session, request, number_type(session, request), creation))
        return false;
    if (request->shape[0] == 0)
        return true;
    *offset = H5Dget_offset(session->dataset);
    return *offset != HADDR_UNDEF;
}

/* The filter is optional so that libhdf5 need not have it: the chunks arrive compressed. */
static bool add_zstd(struct session *session, const struct writer_request *request)
{
    hid_t creation = new_creation_list(session);
    hsize_t chunk[] = {request->count, request->shape[1]};
    return H5Pset_chunk(creation, (int)request->rank, chunk) >= 0 &&
           H5Pset_filter(creation, ZSTD_FILTER, H5Z_FLAG_OPTIONAL, 0, nullptr) >= 0 &&
           add_dataset(session, request, number_type(session, request), creation);
}

static bool put_strings(struct session *session, const struct writer_request *request,
                        const char *payload)
{
    const char **strings = allocate_uninitialised(request->count, sizeof *strings);
    if (!strings)
        return false;
    for (size_t i = 0; i < request->count; i++, payload += strlen(payload) + 1)
        strings[i] = payload;
    hsize_t first = request->first, count = request->count;
    hid_t in_memory = temporary(session, H5Screate_simple(1, &count, nullptr));
    hid_t in_file = temporary(session, H5Dget_space(session->dataset));
    bool is_done =
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, nullptr, &count, nullptr) >= 0 &&
        H5Dwrite(session->dataset, string_type(session), in_memory, in_file, H5P_DEFAULT,
                 (const void *)strings) >= 0;
    free((void *)strings);
    return is_done;
}

static bool carry_out(struct session *session, const struct writer_request *request,
                      const char *payload, uint64_t *offset)
{
    switch (request->verb) {
    case WRITER_CREATE:
        return create_file(session);
    case WRITER_TEXT:
        return add_attribute(session, request->name, string_type(session), (const void *)&payload);
    case WRITER_COUNT:
        return add_attribute(session, request->name, H5T_STD_U32LE, &(uint32_t){request->first});
    case WRITER_RESERVE:
        return reserve(session, request, offset);
    case WRITER_ZSTD:
        return add_zstd(session, request);
    case WRITER_CHUNK:
        return H5Dwrite_chunk(session->dataset, H5P_DEFAULT, 0, (hsize_t[]){request->first, 0},
                              request->size, payload) >= 0;
    case WRITER_STRINGS:
        return add_dataset(session, request, string_type(session), new_creation_list(session));
    case WRITER_STRING_RUN:
        return put_strings(session, request, payload);
    default:
        return close_dataset(session) && H5Fclose(session->file) >= 0;
    }
}

/* libhdf5 leaves the errno of a failed write, and otherwise one that means nothing. */
static int cause_of_failure(void)
{
    bool is_telling =
        errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == ENOMEM || errno == EACCES;
    return is_telling ? errno : EIO;
}

static bool serve(struct session *session, int socket, const struct writer_request *request,
                  struct buffer *payload)
{
    char *room = buffer_reserve(payload, request->size + 1);
    if (!room || writer_receive(socket, room, request->size) < 0)
        return false;
    room[request->size] = '\0';
    struct writer_reply reply = {};
    errno = 0;
    if (!carry_out(session, request, room, &reply.offset) || !close_temporaries(session))
        reply.error = cause_of_failure();
    return writer_send(socket, &reply, sizeof reply) == 0 && !reply.error;
}

int writer_main(int socket)
{
    /* After a failed write, libhdf5 can crash in trying to close the file at exit. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    H5PLset_loading_state(0);
    struct session session = {.descriptor = channel_receive_descriptor(socket),
                              .file = H5I_INVALID_HID,
                              .dataset = H5I_INVALID_HID};
    struct buffer payload = {};
    struct writer_request request;
    bool is_well = session.descriptor >= 0;
    while (is_well && writer_receive(socket, &request, sizeof request) == 0)
        is_well = serve(&session, socket, &request, &payload);
    buffer_free(&payload);
    return is_well ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* encoder.c: what all encoders have in common. */
#include "array/basic.h"
#include "view/view.h"

int encoder_new(size_t size, const struct encoder_ops *ops, struct array *array,
                struct encoder **out)
{
    static const struct encoder_ops no_methods;
    struct encoder *encoder = allocate(1, size);
    if (!encoder)
        return -ENOMEM;
    encoder->ops = ops ? ops : &no_methods;
    return encoder_finish(encoder, array ? array_unfold(array, &encoder->array) : 0, out);
}

int encoder_finish(struct encoder *encoder, int status, struct encoder **out)
{
    if (status == 0)
        status = buffer_status(&encoder->header);
    if (status == 0)
        status = buffer_status(&encoder->footer);
    if (status < 0) {
        encoder_free(encoder);
        return status;
    }
    *out = encoder;
    return 0;
}

void encoder_free(struct encoder *encoder)
{
    if (!encoder)
        return;
    if (encoder->ops->destroy)
        encoder->ops->destroy(encoder);
    array_unref(encoder->array);
    buffer_free(&encoder->header);
    buffer_free(&encoder->footer);
    free(encoder);
}

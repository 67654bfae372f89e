/* printer.c: a type made ready for printing. */
#include "view/printer.h"

#include "view/escape.h"

enum {
    WIDEST_TEXT_COLUMN = 32 /* wider padding would hide the table rather than line it up */
};

static int build(struct printer *printer, const struct dtype *type, bool may_be_missing);

static int compare_values(const void *left, const void *right)
{
    const struct dtype_member *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

static int build_labels(struct printer *printer)
{
    const struct dtype *type = printer->type;
    printer->labels = allocate(type->member_count + 1, sizeof *printer->labels);
    if (!printer->labels)
        return -ENOMEM;
    for (size_t i = 0; i < type->member_count; i++) {
        printer->labels[i] = type->members[i];
        printer->width = MAX(printer->width, strnlen(type->members[i].name, WIDEST_TEXT_COLUMN));
    }
    qsort(printer->labels, type->member_count, sizeof *printer->labels, compare_values);
    return 0;
}

static int build_fields(struct printer *printer, bool may_be_missing)
{
    const struct dtype *type = printer->type;
    printer->children = allocate(type->member_count, sizeof *printer->children);
    if (!printer->children)
        return -ENOMEM;
    bool all_numbers = true;
    printer->columns = 0;
    for (size_t i = 0; i < type->member_count; i++) {
        struct printer *field = &printer->children[i];
        TRY(build(field, type->members[i].type, may_be_missing));
        field->offset = type->members[i].offset;
        escape_append_json(&field->key, span_of(type->members[i].name));
        buffer_append_byte(&field->key, ':');
        TRY(buffer_status(&field->key));
        printer->columns += field->columns;
        printer->row_size += field->row_size;
        all_numbers = all_numbers && field->row_size;
    }
    if (!all_numbers)
        printer->row_size = 0;
    return 0;
}

static int build_base(struct printer *printer, bool may_be_missing)
{
    const struct dtype *type = printer->type;
    printer->children = allocate(1, sizeof *printer->children);
    if (!printer->children)
        return -ENOMEM;
    TRY(build(printer->children, type->base, may_be_missing || type->kind == DTYPE_OPTIONAL));
    if (type->kind == DTYPE_ENUM)
        return build_labels(printer);
    if (type->kind == DTYPE_SEQUENCE)
        return 0;
    printer->repeat = type->kind == DTYPE_OPTIONAL ? 1 : type->size / type->base->size;
    printer->columns = printer->repeat * printer->children->columns;
    uint64_t row_size;
    TRY(multiply_sizes(printer->repeat, printer->children->row_size, &row_size));
    printer->row_size = row_size;
    return 0;
}

static int build(struct printer *printer, const struct dtype *type, bool may_be_missing)
{
    printer->type = type;
    printer->columns = 1;
    printer->numeral = numeral_of(type);
    if (printer->numeral) {
        printer->width = MAX(printer->numeral->width, may_be_missing ? strlen("nan") : 0);
        printer->row_size = printer->width + 1;
        return 0;
    }
    if (type->kind == DTYPE_CHARS)
        printer->width = MIN(type->size, WIDEST_TEXT_COLUMN);
    if (type->kind == DTYPE_COMPOUND)
        return build_fields(printer, may_be_missing);
    return type->base ? build_base(printer, may_be_missing) : 0;
}

int printer_build(struct printer *printer, const struct dtype *type)
{
    return build(printer, type, false);
}

void printer_release(struct printer *printer)
{
    if (printer->children) {
        size_t count = printer->type->kind == DTYPE_COMPOUND ? printer->type->member_count : 1;
        for (size_t i = 0; i < count; i++)
            printer_release(&printer->children[i]);
    }
    free(printer->children);
    free(printer->labels);
    buffer_free(&printer->key);
}

const char *printer_label(const struct printer *printer, const void *element)
{
    struct dtype_member wanted = {.value = value_integer(printer->type, element)};
    size_t count = printer->type->member_count;
    /* Most enums count from 0. */
    if (wanted.value < count && printer->labels[wanted.value].value == wanted.value)
        return printer->labels[wanted.value].name;
    const struct dtype_member *found =
        bsearch(&wanted, printer->labels, count, sizeof wanted, compare_values);
    return found ? found->name : nullptr;
}

/* Reasons that name a field. */
#include "wire/fault.h"

#include <errno.h>
#include <stdio.h>

enum { LONGEST_NAME = 72, LONGEST_WITHOUT_TYPE = sizeof(lull__reason) - LONGEST_NAME - 4 };

static void prepend(lull__reason *reason, const char *text)
{
    lull__reason rest = *reason;
    lull__reason_set(reason, "%.*s%s", LONGEST_NAME, text, rest.text);
}

int lull__fault(lull__reason *reason, int error, const char *what)
{
    lull__reason_set(reason, " %s", what);
    return error;
}

int lull__fault_string(lull__reason *reason, const uint8_t *text, size_t size)
{
    return lull__fault(reason, -EBADMSG,
                       memchr(text, '\0', size) ? "has a NUL in it" : "is not valid UTF-8");
}

int lull__fault_within(lull__reason *reason, int error, const lull__field *field, size_t index)
{
    if (error == -ENOMEM || strncmp(reason->text, "..", 2) == 0)
        return error;
    char step[LONGEST_NAME + 1];
    int length = snprintf(step, sizeof step, ".%.48s", field->name);
    if (field->label == PROTOBUF_C_LABEL_REPEATED && index != SIZE_MAX)
        snprintf(step + length, sizeof step - (size_t)length, "[%zu]", index);
    prepend(reason, strlen(step) + strlen(reason->text) <= LONGEST_WITHOUT_TYPE ? step : "..");
    return error;
}

int lull__fault_finish(lull__reason *reason, int error, const ProtobufCMessageDescriptor *type)
{
    if (error == -ENOMEM)
        lull__fault(reason, error, "does not fit in the memory that is left");
    prepend(reason, type->name);
    return error;
}

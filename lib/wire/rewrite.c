/* The careful reading of a message. Fields are copied as they come, except submessages that are not
 * repeated: their occurrences are gathered and written as one, which is what merging means. Each
 * byte is read once and written once, however the occurrences nest. */
#include "wire/rewrite.h"

#include <errno.h>

#include "base/arena.h"
#include "base/macros.h"
#include "base/pool.h"
#include "wire/fault.h"

/* One field as it is on the wire. */
typedef struct {
    uint32_t number;
    unsigned wire_type;
    uint64_t varint;
    lull__cursor value, whole;
} record;

/* One occurrence of a message. */
typedef struct piece {
    lull__cursor bytes;
    struct piece *next;
} piece;

/* What has been seen of one member of a message's struct. A oneof's fields share theirs. */
typedef struct {
    const lull__field *field;
    size_t count;
    piece *first, *last;
} slot;

typedef struct {
    lull__rewritten *out;
    size_t capacity, budget;
    lull__arena pieces;
    lull__reason *reason;
    unsigned depth;
    bool in_place;
    bool discarding; /* in a member of a oneof that a later one replaced */
    int write_error; /* once set, writes do nothing */
} rewriter;

static int rewrite_message(rewriter *self, const ProtobufCMessageDescriptor *type,
                           const piece *pieces);

/* ---- Writing ---- */

static bool make_room(rewriter *self, size_t size)
{
    lull__rewritten *out = self->out;
    if (self->write_error || size <= self->capacity - out->size)
        return !self->write_error;
    if (out->size + size > LULL__MIN(self->budget, INT32_MAX)) {
        self->write_error = -EMSGSIZE;
        return false;
    }
    size_t capacity = LULL__MIN(2 * (out->size + size) + 256, INT32_MAX);
    uint8_t *bytes = lull__pool_realloc(out->bytes, capacity);
    if (!bytes) {
        self->write_error = -ENOMEM;
        return false;
    }
    out->bytes = bytes;
    self->capacity = capacity;
    return true;
}

static void write_bytes(rewriter *self, const void *bytes, size_t size)
{
    if (size > 0 && make_room(self, size)) {
        memcpy(self->out->bytes + self->out->size, bytes, size);
        self->out->size += size;
    }
}

static void write_varint(rewriter *self, uint64_t value)
{
    if (!make_room(self, LULL__VARINT64_BYTES))
        return;
    for (; value >= 0x80; value >>= 7)
        self->out->bytes[self->out->size++] = (uint8_t)(value | 0x80);
    self->out->bytes[self->out->size++] = (uint8_t)value;
}

static void write_tag(rewriter *self, uint32_t number, unsigned wire_type)
{
    write_varint(self, number << 3 | wire_type);
}

static void write_delimited(rewriter *self, uint32_t number, const void *bytes, size_t size)
{
    write_tag(self, number, LULL__WIRE_LENGTH);
    write_varint(self, size);
    write_bytes(self, bytes, size);
}

static void write_as_it_is(rewriter *self, const record *read)
{
    write_bytes(self, read->whole.at, lull__cursor_left(read->whole));
}

static void write_wrapped(rewriter *self, const record *read)
{
    write_delimited(self, LULL__WRAPPER_FIELD, read->whole.at, lull__cursor_left(read->whole));
}

/* Starts a field whose length is not known yet. The length is padded, so that nothing has to move.
 * Returns where the value starts, for close_delimited(). */
static size_t open_delimited(rewriter *self, uint32_t number)
{
    static const uint8_t blank[LULL__VARINT32_BYTES];
    write_tag(self, number, LULL__WIRE_LENGTH);
    write_bytes(self, blank, sizeof blank);
    return self->out->size;
}

static void close_delimited(rewriter *self, size_t start)
{
    if (self->write_error)
        return;
    uint8_t *length = self->out->bytes + start - LULL__VARINT32_BYTES;
    size_t size = self->out->size - start;
    for (size_t i = 0; i < LULL__VARINT32_BYTES - 1; i++, size >>= 7)
        *length++ = (uint8_t)(size | 0x80);
    *length = (uint8_t)size;
}

/* ---- Reading ---- */

static int malformed(rewriter *self, const char *what)
{
    return lull__fault(self->reason, -EBADMSG, what);
}

static int too_deep(rewriter *self)
{
    _Static_assert(LULL__MAX_MESSAGE_DEPTH == 100, "the text gives the limit");
    return malformed(self, "is nested more than 100 deep");
}

static int bad_tag(rewriter *self, lull__cursor bytes)
{
    uint64_t tag;
    if (!lull__cursor_varint(&bytes, LULL__VARINT32_BYTES, &tag))
        return malformed(self, "has a tag that is cut short or too long");
    return malformed(self, tag > UINT32_MAX ? "has a field number of more than 29 bits"
                                            : "has a field with the number 0");
}

/* Leaves `ret->number` at 0 if there is no valid tag. A group is one record. */
static int read_record(rewriter *self, lull__cursor *bytes, unsigned depth, record *ret)
{
    *ret = (record){.value = {bytes->at, bytes->at}, .whole.at = bytes->at};
    if (!lull__cursor_tag(bytes, &ret->number, &ret->wire_type))
        return bad_tag(self, (lull__cursor){ret->whole.at, bytes->end});
    if (ret->wire_type > LULL__WIRE_32BIT)
        return malformed(self, "has an invalid wire type");

    if (ret->wire_type == LULL__WIRE_GROUP) {
        if (depth == LULL__MAX_MESSAGE_DEPTH)
            return too_deep(self);
        record inner = {0};
        while (inner.wire_type != LULL__WIRE_GROUP_END && bytes->at < bytes->end) {
            int r = read_record(self, bytes, depth + 1, &inner);
            if (r < 0)
                return r;
        }
        if (inner.wire_type != LULL__WIRE_GROUP_END || inner.number != ret->number)
            return malformed(self, "has a group that does not end");
    } else if (ret->wire_type != LULL__WIRE_GROUP_END &&
               !lull__cursor_value(bytes, ret->wire_type, &ret->varint, &ret->value)) {
        return malformed(self, "is cut short, or has a varint that is too long");
    }
    ret->whole.end = bytes->at;
    return 0;
}

/* ---- Fields ---- */

/* The values that a closed enum does not admit follow the others, as unknown fields. */
static int rewrite_packed(rewriter *self, const lull__field *field, const record *read)
{
    if (lull__field_wire_type(field) != LULL__WIRE_VARINT) {
        if (lull__cursor_left(read->value) % (lull__field_is_wide(field) ? 8 : 4) != 0)
            return malformed(self, "ends in part of a value");
        write_as_it_is(self, read);
        return 0;
    }

    uint64_t value;
    bool strays = false;
    size_t start = open_delimited(self, field->id);
    for (lull__cursor values = read->value; values.at < values.end;) {
        if (!lull__cursor_varint(&values, LULL__VARINT64_BYTES, &value))
            return malformed(self, "ends in part of a value, or has a varint that is too long");
        if (lull__field_admits(field, value))
            write_varint(self, value);
        else
            strays = true;
    }
    close_delimited(self, start);

    lull__cursor values = read->value;
    while (strays && lull__cursor_varint(&values, LULL__VARINT64_BYTES, &value)) {
        if (lull__field_admits(field, value))
            continue;
        start = open_delimited(self, LULL__WRAPPER_FIELD);
        write_tag(self, field->id, LULL__WIRE_VARINT);
        write_varint(self, value);
        close_delimited(self, start);
    }
    return 0;
}

static int rewrite_submessage(rewriter *self, const lull__field *field, const piece *pieces,
                              size_t index)
{
    size_t start = open_delimited(self, field->id);
    int r = ++self->depth > LULL__MAX_MESSAGE_DEPTH
                ? too_deep(self)
                : rewrite_message(self, field->descriptor, pieces);
    self->depth--;
    close_delimited(self, start);
    return r == -EBADMSG ? lull__fault_within(self->reason, r, field, index) : r;
}

/* A submessage that does not count must still be well formed, but need not be complete. */
static int discard_submessage(rewriter *self, const lull__field *field, const piece *pieces,
                              size_t index)
{
    size_t size = self->out->size;
    bool discarding = self->discarding;
    self->discarding = true;
    int r = rewrite_submessage(self, field, pieces, index);
    self->discarding = discarding;
    self->out->size = size;
    return r;
}

/* Whether a map's entry has a value that its closed enum does not admit. */
static bool is_stray_entry(rewriter *self, const lull__field *field, lull__cursor entry)
{
    if (!(field->flags & LULL_FIELD_MAP))
        return false;
    const lull__field *value = lull__field_find(field->descriptor, 2);
    bool stray = false;
    record read;
    while (value->flags & LULL_FIELD_CLOSED_ENUM && entry.at < entry.end &&
           read_record(self, &entry, self->depth, &read) == 0)
        if (read.number == value->id && read.wire_type == LULL__WIRE_VARINT)
            stray = !lull__field_admits(value, read.varint);
    return stray;
}

static int rewrite_element(rewriter *self, const lull__field *field, const record *read,
                           size_t index)
{
    piece only = {read->value, NULL};
    if (!is_stray_entry(self, field, read->value))
        return rewrite_submessage(self, field, &only, index);
    write_wrapped(self, read);
    return discard_submessage(self, field, &only, index);
}

static int gather(rewriter *self, slot *member, lull__cursor bytes)
{
    if (self->budget < sizeof(piece))
        return -EMSGSIZE;
    self->budget -= sizeof(piece);
    piece *added = lull__arena_alloc(&self->pieces, sizeof *added);
    if (!added)
        return -ENOMEM;
    *added = (piece){bytes, NULL};
    *(member->first ? &member->last->next : &member->first) = added;
    member->last = added;
    return 0;
}

static int rewrite_value(rewriter *self, slot *member, const record *read)
{
    const lull__field *field = member->field;
    size_t index = member->count++, size = lull__cursor_left(read->value);
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        return field->label == PROTOBUF_C_LABEL_REPEATED ? rewrite_element(self, field, read, index)
                                                         : gather(self, member, read->value);
    if (field->type == PROTOBUF_C_TYPE_STRING &&
        !lull__field_admits_string(field, read->value.at, size))
        return lull__fault_within(
            self->reason, lull__fault_string(self->reason, read->value.at, size), field, index);

    if (field->type == PROTOBUF_C_TYPE_BYTES && self->in_place) {
        ProtobufCBinaryData place = {size, size ? (uint8_t *)read->value.at : NULL};
        write_delimited(self, field->id, &place, sizeof place);
    } else if (read->wire_type == LULL__WIRE_VARINT) {
        write_tag(self, field->id, LULL__WIRE_VARINT);
        write_varint(self, read->varint);
    } else {
        write_as_it_is(self, read);
    }
    return 0;
}

/* ---- Messages ---- */

static slot *slot_of(slot *slots, const lull__field *field)
{
    return &slots[field->offset / sizeof(uint32_t)];
}

static int rewrite_record(rewriter *self, const ProtobufCMessageDescriptor *type, slot *slots,
                          lull__cursor *bytes)
{
    record read;
    int r = read_record(self, bytes, self->depth, &read);
    if (r == 0 && read.wire_type == LULL__WIRE_GROUP_END)
        r = malformed(self, "has the end of a group that did not start");
    const lull__field *field = lull__field_find(type, read.number);
    if (r < 0)
        return field ? lull__fault_within(self->reason, r, field, SIZE_MAX) : r;

    if (!field && read.wire_type != LULL__WIRE_GROUP && read.number != LULL__WRAPPER_FIELD) {
        write_as_it_is(self, &read);
    } else if (field && read.wire_type == lull__field_wire_type(field) &&
               lull__field_admits(field, read.varint)) {
        slot *member = slot_of(slots, field);
        if (member->field != field && member->first)
            r = discard_submessage(self, member->field, member->first, 0);
        if (member->field != field)
            *member = (slot){.field = field};
        return r < 0 ? r : rewrite_value(self, member, &read);
    } else if (field && read.wire_type == LULL__WIRE_LENGTH &&
               field->label == PROTOBUF_C_LABEL_REPEATED) {
        r = rewrite_packed(self, field, &read);
        return r < 0 ? lull__fault_within(self->reason, r, field, SIZE_MAX) : 0;
    } else {
        write_wrapped(self, &read);
    }
    return 0;
}

static int finish_field(rewriter *self, const lull__field *field, const slot *member)
{
    if (member->field == field && member->first)
        return rewrite_submessage(self, field, member->first, 0);
    if (field->label == PROTOBUF_C_LABEL_REQUIRED && !member->field && !field->default_value &&
        !self->discarding)
        return lull__fault_within(self->reason, malformed(self, "is required"), field, 0);
    return 0;
}

static int rewrite_message(rewriter *self, const ProtobufCMessageDescriptor *type,
                           const piece *pieces)
{
    /* The work here grows with the struct's size, as the memory that protobuf-c takes will. */
    if (self->budget < type->sizeof_message)
        return -EMSGSIZE;
    self->budget -= type->sizeof_message;
    size_t size = type->sizeof_message / sizeof(uint32_t) * sizeof(slot);
    slot *slots = lull__pool_alloc(size);
    if (!slots)
        return -ENOMEM;
    memset(slots, 0, size);

    int r = 0;
    for (; pieces; pieces = pieces->next)
        for (lull__cursor bytes = pieces->bytes; r == 0 && bytes.at < bytes.end;)
            r = self->write_error ? self->write_error : rewrite_record(self, type, slots, &bytes);
    for (unsigned i = 0; r == 0 && i < type->n_fields; i++)
        r = finish_field(self, &type->fields[i], slot_of(slots, &type->fields[i]));
    lull__pool_free(slots);
    return r;
}

int lull__rewrite(const ProtobufCMessageDescriptor *type, lull__cursor bytes, bool in_place,
                  size_t max_memory, lull__rewritten *out, lull__reason *reason)
{
    rewriter self = {.out = out, .budget = max_memory, .reason = reason, .in_place = in_place};
    int r = rewrite_message(&self, type, &(piece){bytes, NULL});
    lull__arena_clear(&self.pieces);
    return r < 0 ? r : self.write_error;
}

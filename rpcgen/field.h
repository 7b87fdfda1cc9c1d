/* A field's type and values, as C. */
#pragma once

#include "rpcgen/model.h"

/* The C type of one value, such as "int32_t" or "Pkg__Point *". */
const char *field_type(const Field *field);

/* What follows PROTOBUF_C_TYPE_. */
const char *field_type_code(const Field *field);

/* The width of one value in bytes, on a 64-bit machine. */
size_t field_width(const Field *field);

/* An initialiser of one value: the declared default, or else the type's own. */
const char *field_default(const Field *field);

/* An initialiser of one value in which every bit is zero. */
const char *field_zero(const Field *field);

/* For a string or bytes field that declares a default: an initialiser of the array that holds it,
 * and its size without the final NUL. */
const char *field_default_array(const Field *field, size_t *ret_size);

/* Whether the default needs <math.h>. */
bool field_default_needs_math(const Field *field);

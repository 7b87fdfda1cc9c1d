/* What a C program sees in a message's struct, as JSON that tests/wire/meaning.py can match. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdio.h>

/* An object that has, under the number of each field that is set, an array of its values. */
void dump_message(FILE *out, const ProtobufCMessage *message);

/* A JSON string of hexadecimal digits. */
void dump_bytes(FILE *out, const void *bytes, size_t size);

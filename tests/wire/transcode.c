/* lull's side of the differential test. Reads messages of the type named, each after its length in
 * four native bytes, and prints a line for each: "refused" and why, or "accepted", what its struct
 * holds, and its new encoding. */
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "sample2.pb-c.h"
#include "sample3.pb-c.h"
#include "tests/wire/dump.h"
#include "wire/codec.h"

static void transcode(const ProtobufCMessageDescriptor *type, lull_bytes bytes)
{
    lull__arena arena = {0};
    const ProtobufCMessage *message;
    lull__block *block = NULL;
    lull__reason reason;
    if (lull__decode_in_place(type, bytes, LULL__MIB(64), &arena, &message, &reason) < 0) {
        printf("refused %s\n", reason.text);
    } else if (lull__encode(message, 0, &block, &reason) < 0) {
        printf("unsendable %s\n", reason.text);
    } else {
        fputs("accepted [", stdout);
        dump_message(stdout, message);
        fputc(',', stdout);
        dump_bytes(stdout, block->bytes, block->size);
        puts("]");
    }
    lull__block_unref(block);
    lull__arena_clear(&arena);
}

int main(int argc, char **argv)
{
    const ProtobufCMessageDescriptor *type = &sample3__tree__descriptor;
    if (argc == 2 && strcmp(argv[1], type->name) != 0)
        type = &sample2__tree__descriptor;
    if (argc != 2 || strcmp(argv[1], type->name) != 0) {
        fputs("usage: transcode sample2.Tree | sample3.Tree\n", stderr);
        return EXIT_FAILURE;
    }

    uint32_t size;
    while (fread(&size, sizeof size, 1, stdin) == 1) {
        void *bytes = malloc(LULL__MAX(size, 1));
        bool whole = bytes && fread(bytes, 1, size, stdin) == size;
        if (whole)
            transcode(type, (lull_bytes){bytes, size});
        free(bytes);
        if (!whole)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

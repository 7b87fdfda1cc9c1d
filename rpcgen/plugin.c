/* protoc-gen-lull: the generator as a plugin of protoc or buf. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "google/protobuf/compiler/plugin.pb-c.h"
#include "rpcgen/generate.h"
#include "rpcgen/views.pb-c.h"
#include "rpcgen/writers.h"

/* The bits of CodeGeneratorResponse.supported_features. */
enum { SUPPORTS_PROTO3_OPTIONAL = 1, SUPPORTS_EDITIONS = 2 };

static const char usage[] =
    "Usage: protoc --lull_out=DIR [--lull_opt=OPTION,...] FILE.proto...\n"
    "A plugin of protoc and buf that writes C messages and lull stubs.\n"
    "lull-rpcgen does the same in one command.\n"
    "\n"
    "Options for --lull_opt:\n"
    "  include_imports  also generate what the files import, but not the well-known types\n"
    "  prefix=NAME      start every C name with NAME\n"
    "  skeleton         also write server.c, a server with empty handlers\n"
    "\n"
    "  --help           show this text\n"
    "  --version        show the version\n";

static Generation *run(const View__Request *request)
{
    Settings settings = {0};
    bool skeleton = false;
    for (char *rest = request->parameter; rest;) {
        const char *option = strsep(&rest, ",");
        if (equal(option, "include_imports"))
            settings.include_imports = true;
        else if (equal(option, "skeleton"))
            skeleton = true;
        else if (starts_with(option, "prefix="))
            settings.prefix = option + strlen("prefix=");
        else if (*option)
            die("unknown option \"%s\": there are include_imports, prefix=NAME and skeleton",
                option);
    }

    List names = {0};
    for (size_t i = 0; i < request->n_file_to_generate; i++)
        append(&names, request->file_to_generate[i]);
    Generation *generation =
        generate(request->proto_file, request->n_proto_file, &names, &settings);
    if (skeleton && !generation->errors.data)
        write_skeleton(add_output(&generation->outputs, "server.c"), &generation->named);
    return generation;
}

static void emit(const ProtobufCMessage *message)
{
    ProtobufCBinaryData bytes = pack(message);
    if (fwrite(bytes.data, 1, bytes.len, stdout) != bytes.len || fflush(stdout) != 0)
        die("cannot write the response: %s", strerror(errno));
}

/* Messages that follow each other merge, so the response is written in parts. */
static void respond(const Generation *generation)
{
    Google__Protobuf__Compiler__CodeGeneratorResponse response;
    google__protobuf__compiler__code_generator_response__init(&response);
    response.error = generation->errors.data;
    response.has_supported_features = true;
    response.supported_features = SUPPORTS_PROTO3_OPTIONAL | SUPPORTS_EDITIONS;
    response.file =
        NEW(Google__Protobuf__Compiler__CodeGeneratorResponse__File *, generation->outputs.count);
    EACH (const Output, output, generation->outputs) {
        Google__Protobuf__Compiler__CodeGeneratorResponse__File *file = allocate(sizeof(*file));
        google__protobuf__compiler__code_generator_response__file__init(file);
        file->name = (char *)output->name;
        file->content = output->text.data;
        response.file[response.n_file++] = file;
    }
    emit(&response.base);

    View__Response editions = VIEW__RESPONSE__INIT;
    editions.has_minimum_edition = editions.has_maximum_edition = true;
    editions.minimum_edition = EDITION_PROTO2;
    editions.maximum_edition = EDITION_2024;
    emit(&editions.base);
}

int main(int argc, char **argv)
{
    if (argc == 2 && equal(argv[1], "--version"))
        return puts("protoc-gen-lull " PACKAGE_VERSION) < 0;
    if (argc == 2 && (equal(argv[1], "--help") || equal(argv[1], "-h")))
        return fputs(usage, stdout) < 0;
    if (argc > 1 || isatty(STDIN_FILENO)) {
        fputs(usage, stderr);
        return 2;
    }

    Text input = {0};
    put_stream(&input, stdin);
    const View__Request *request =
        view__request__unpack(&lasting_allocator, input.size, (const uint8_t *)input.data);
    if (!request)
        die("the input is not a CodeGeneratorRequest: run this through protoc or buf");
    respond(run(request));
    return EXIT_SUCCESS;
}

/* The generator behind both programs: descriptors in, the text of C files out. */
#pragma once

#include "rpcgen/model.h"

typedef struct {
    const char *prefix; /* of every C name, or NULL */
    bool include_imports;
    bool well_known_types; /* generate them too, as lull's own build does */
} Settings;

typedef struct {
    const char *name;
    Text text;
} Output;

typedef struct {
    Model model;
    List named;   /* of File: those that were asked for */
    List outputs; /* of Output */
    Text errors;  /* lines of "file:line:column: cause. Remedy."; if any, there are no outputs */
} Generation;

/* Generates the files called `names`, out of FileDescriptorProtos that follow their imports. */
Generation *generate(const ProtobufCBinaryData *files, size_t n_files, const List *names,
                     const Settings *settings);

/* Adds an output, and returns its text to fill in. */
Text *add_output(List *outputs, const char *name);

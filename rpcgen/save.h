/* Puts generated files on the disk. */
#pragma once

#include "rpcgen/memory.h"

/* Saves each Output under its name, and makes the folders that it needs. If one cannot be written,
 * no file is changed and the program exits with an error. */
void save_all(const List *outputs);

/* What this process holds. */
#include "tests/support/census.h"

#include <check.h>
#include <dirent.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static int count_entries(const char *folder, bool (*counts)(const char *name))
{
    DIR *entries = opendir(folder);
    ck_assert_ptr_nonnull(entries);
    int found = 0;
    for (const struct dirent *entry; (entry = readdir(entries));)
        found += entry->d_name[0] != '.' && (!counts || counts(entry->d_name));
    closedir(entries);
    return found;
}

/* A sanitizer has threads of its own. */
static bool is_lull_thread(const char *id)
{
    char path[300];
    char name[16] = "";
    snprintf(path, sizeof path, "/proc/self/task/%s/comm", id);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool ours = fgets(name, sizeof name, file) && strncmp(name, "lull-", 5) == 0;
    fclose(file);
    return ours;
}

int count_threads(void)
{
    return count_entries("/proc/self/task", is_lull_thread);
}

int count_descriptors(void)
{
    return count_entries("/proc/self/fd", NULL);
}

#include "index/store/permissions.h"

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROOT_USER 0
#define SAME_USER ((uid_t)-1)

static mode_t inherited_mode(const struct stat *file, const struct stat *folder)
{
    mode_t shared =
        (folder->st_mode & S_IWGRP ? S_IRWXG : 0) | (folder->st_mode & S_IWOTH ? S_IRWXO : 0);
    mode_t offered = folder->st_mode & (S_ISDIR(file->st_mode) ? ACCESSPERMS : DEFFILEMODE);
    mode_t mode = (file->st_mode & ALLPERMS) | (offered & shared);
    return folder->st_mode & S_IXOTH ? mode : mode & ~(mode_t)S_IRWXO;
}

/* A file with a second name may lie outside the directory too, and a new one has none. */
static bool is_own_creation(const struct stat *file)
{
    return file->st_uid == geteuid() && (S_ISDIR(file->st_mode) || file->st_nlink == 1);
}

static void inherit_within(int parent, const char *name)
{
    struct stat file;
    struct stat folder;
    if (fstatat(parent, name, &file, AT_SYMLINK_NOFOLLOW) != 0 || fstat(parent, &folder) != 0 ||
        !is_own_creation(&file))
        return;
    mode_t mode = inherited_mode(&file, &folder);
    if (mode != (file.st_mode & ALLPERMS))
        fchmodat(parent, name, mode, AT_SYMLINK_NOFOLLOW);
    bool gives_away = file.st_uid == ROOT_USER && folder.st_uid != ROOT_USER;
    bool joins_group = file.st_gid != folder.st_gid && (folder.st_mode & S_IWGRP);
    uid_t owner = gives_away ? folder.st_uid : SAME_USER;
    if ((gives_away || joins_group) &&
        fchownat(parent, name, owner, folder.st_gid, AT_SYMLINK_NOFOLLOW) != 0)
        g_debug("%s keeps its owner", name);
}

/* The folder is opened once and no link in it is followed. So a directory's owner cannot make root
 * give another file away, even by swapping the folder for a link meanwhile. */
void permissions_inherit(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    int parent = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (parent < 0)
        return;
    inherit_within(parent, name);
    close(parent);
}

void permissions_close_to_others(const char *folder)
{
    struct stat status;
    if (stat(folder, &status) == 0 && !(status.st_mode & S_IWOTH))
        chmod(folder, status.st_mode & ALLPERMS & ~(mode_t)S_IRWXO);
}

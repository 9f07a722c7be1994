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

/* No link is followed, so that a directory's owner cannot make root give another file away. */
void permissions_inherit(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    struct stat file;
    struct stat folder;
    if (lstat(path, &file) != 0 || stat(parent, &folder) != 0 || file.st_uid != geteuid())
        return;
    mode_t mode = inherited_mode(&file, &folder);
    if (mode != (file.st_mode & ALLPERMS))
        fchmodat(AT_FDCWD, path, mode, AT_SYMLINK_NOFOLLOW);
    bool gives_away = file.st_uid == ROOT_USER && folder.st_uid != ROOT_USER;
    bool joins_group = file.st_gid != folder.st_gid && (folder.st_mode & S_IWGRP);
    if ((gives_away || joins_group) &&
        lchown(path, gives_away ? folder.st_uid : SAME_USER, folder.st_gid) != 0)
        g_debug("%s keeps its owner", path);
}

void permissions_close_to_others(const char *folder)
{
    struct stat status;
    if (stat(folder, &status) == 0 && !(status.st_mode & S_IWOTH))
        chmod(folder, status.st_mode & ALLPERMS & ~(mode_t)S_IRWXO);
}

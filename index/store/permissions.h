/* Who may use the files of a data directory. The directory's own owner and mode decide that, and
 * not the user who happened to run a command. A failure here is ignored, because some file systems
 * have no owners or modes, and the file is still of use to its creator. */
#pragma once

/* Makes a file, folder or socket that this user has created fit the folder that holds it. Those who
 * may write that folder may then use it, and other users may read it only if they may enter the
 * folder. Root gives it to the folder's owner. */
void permissions_inherit(const char *path);

/* Closes a folder to users outside its group, unless it was deliberately made writable by all. */
void permissions_close_to_others(const char *folder);

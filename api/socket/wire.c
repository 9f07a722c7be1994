#include "api/socket/wire.h"

#include "index/store/permissions.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

typedef union {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
} Attachment;

static bool join(int connection, int folder, bool listening)
{
    /* A socket address holds only about a hundred bytes, so the directory is named through its file
     * descriptor. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_NAME, folder);
    if (!listening)
        return connect(connection, (struct sockaddr *)&address, sizeof address) == 0;
    unlinkat(folder, SOCKET_NAME, 0);
    return bind(connection, (struct sockaddr *)&address, sizeof address) == 0 &&
           listen(connection, SOMAXCONN) == 0;
}

static int open_socket(const char *directory, bool listening)
{
    int folder = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return -1;
    int connection =
        socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (listening ? SOCK_NONBLOCK : 0), 0);
    bool joined = connection >= 0 && join(connection, folder, listening);
    int cause = errno;
    close(folder);
    if (!joined && connection >= 0)
        close(connection);
    errno = cause;
    return joined ? connection : -1;
}

int wire_listen(const char *directory)
{
    int listener = open_socket(directory, true);
    g_autofree char *path = g_build_filename(directory, SOCKET_NAME, NULL);
    if (listener >= 0)
        permissions_inherit(path);
    return listener;
}

int wire_connect(const char *directory)
{
    return open_socket(directory, false);
}

static bool send_all(int connection, Slice bytes, int descriptor)
{
    while (bytes.length) {
        struct iovec part = {(void *)bytes.data, bytes.length};
        struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
        Attachment attachment = {.room = {0}};
        if (descriptor >= 0) {
            attachment.header.cmsg_level = SOL_SOCKET;
            attachment.header.cmsg_type = SCM_RIGHTS;
            attachment.header.cmsg_len = CMSG_LEN(sizeof descriptor);
            memcpy(CMSG_DATA(&attachment.header), &descriptor, sizeof descriptor);
            message.msg_control = &attachment;
            message.msg_controllen = sizeof attachment;
        }
        ssize_t sent = sendmsg(connection, &message, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR)
            continue;
        if (sent < 0)
            return false;
        bytes = (Slice){bytes.data + sent, bytes.length - (size_t)sent};
        descriptor = -1;
    }
    return true;
}

bool wire_send(int connection, FrameKind kind, Slice payload, int descriptor)
{
    char header[FRAME_HEADER_BYTES];
    frame_write_header(kind, payload.length, header);
    return send_all(connection, (Slice){header, sizeof header}, descriptor) &&
           send_all(connection, payload, -1);
}

/* If `descriptor` is NULL, the kernel closes any descriptor that arrives. */
static bool receive_all(int connection, struct iovec part, int *descriptor)
{
    while (part.iov_len) {
        struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
        Attachment attachment = {.room = {0}};
        if (descriptor && *descriptor < 0) {
            message.msg_control = &attachment;
            message.msg_controllen = CMSG_LEN(sizeof *descriptor);
        }
        ssize_t received = recvmsg(connection, &message, MSG_CMSG_CLOEXEC);
        if (received < 0 && errno == EINTR)
            continue;
        if (received <= 0)
            return false;
        if (descriptor && attachment.header.cmsg_type == SCM_RIGHTS)
            memcpy(descriptor, CMSG_DATA(&attachment.header), sizeof *descriptor);
        part = (struct iovec){(char *)part.iov_base + received, part.iov_len - (size_t)received};
    }
    return true;
}

bool wire_receive(int connection, FrameKind *kind, Buffer *payload, int *descriptor)
{
    char header[FRAME_HEADER_BYTES];
    size_t length = 0;
    payload->length = 0;
    if (descriptor)
        *descriptor = -1;
    if (receive_all(connection, (struct iovec){header, sizeof header}, descriptor) &&
        frame_read_header(header, kind, &length) &&
        receive_all(connection, (struct iovec){buffer_extend(payload, length), length}, NULL)) {
        payload->data[length] = '\0';
        return true;
    }
    if (descriptor && *descriptor >= 0) {
        close(*descriptor);
        *descriptor = -1;
    }
    return false;
}

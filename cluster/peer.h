/* Shard requests between processes, as POST /cluster/VERSION/SHARD/REQUEST on the owner's HTTP
 * address. The request shows the owner file's first secret as its bearer token. The reply is the
 * second secret, a byte that is 0 or else an ErrorCode + 1, and then the result or the error's
 * message.
 *
 * VERSION is PEER_WIRE_VERSION, which must rise with any change to the bodies. Processes of
 * different versions do no work for each other. But the path, the secrets, the error reply and
 * `ping` are the same in all versions, so that each can tell the other from a node that is gone. */
#pragma once

#include "base/threads.h"
#include "cluster/shard.h"

#define PEER_PREFIX "/cluster/"

/* Keeps a connection open. One thread uses it at a time. */
typedef struct Peer Peer;

/* For one shard, in `directory`, which outlives the peer. */
Peer *peer_new(unsigned shard, const char *directory);
void peer_free(Peer *peer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Peer, peer_free)

/* When a request gives up, apart from the owner's silence. */
typedef struct {
    int64_t deadline;             /* monotonic, or NO_DEADLINE */
    const atomic_bool *cancelled; /* or NULL; it is looked at about once a second */
} PeerLimits;

#define PEER_UNLIMITED ((PeerLimits){NO_DEADLINE, NULL})

/* Appends to `reply`. Fails as the owner did; with ERROR_FENCED if the owner is
 * certainly not there; with ERROR_UNAVAILABLE if it is silent; or with ERROR_FAILED if it is of
 * another version. */
bool peer_ask(Peer *peer, const ShardOwner *owner, ShardRequestKind kind, Slice request,
              PeerLimits limits, Buffer *reply, GError **error);

typedef struct {
    unsigned wire_version;
    unsigned shard;
    ShardRequestKind kind; /* is only read from a path of this version */
} PeerPath;

/* Returns false if the path is not that of a shard request. */
bool peer_read_path(const char *text, PeerPath *path);

/* Whether a request's Authorization header shows that it comes from a reader of the owner file. */
bool peer_is_admitted(const Shard *shard, const char *authorization);

/* Serves the request, and fills an empty buffer with the reply. */
void peer_answer(Shard *shard, const PeerPath *path, Slice request, Buffer *reply);

/* Shard requests between processes, as POST /cluster/1/SHARD/ERRAND on the owner's HTTP address,
 * where 1 is the version of all that they carry. The request shows the owner file's first secret as
 * its bearer token. The reply is the second secret, a byte that is 0 or else an ErrorCode + 1, and
 * then the result or the error's message. */
#pragma once

#include "cluster/shard.h"

#define PEER_PREFIX "/cluster/"

/* Keeps a connection open. One thread uses it at a time. */
typedef struct Peer Peer;

/* For one shard, in `directory`, which outlives the peer. */
Peer *peer_new(unsigned shard, const char *directory);
void peer_free(Peer *peer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Peer, peer_free)

/* `*reply` is valid until the next call. Fails as the owner did; with ERROR_FENCED if the owner is
 * certainly not there; or with ERROR_UNAVAILABLE if it is silent. */
bool peer_ask(Peer *peer, const ShardOwner *owner, ShardRequestKind kind, Slice request,
              Slice *reply, GError **error);

/* False if the path is no shard request's. */
bool peer_read_path(const char *path, unsigned *shard, ShardRequestKind *kind);

/* Whether a request's Authorization header shows that it comes from a reader of the owner file. */
bool peer_is_admitted(const Shard *shard, const char *authorization);

/* Does the shard request, and fills an empty buffer with the reply. */
void peer_answer(Shard *shard, ShardRequestKind kind, Slice request, Buffer *reply);

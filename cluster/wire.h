/* The bodies of the shard requests that write, and of their replies. listing.h has the listing's,
 * and peer.h the envelope and the version. Numbers are in the machine's byte order.
 *
 *     deliver     u32 length, a JSON object of histories (positions.h), a record batch
 *                 The reply is a WindowCounts.
 *     positions   Nothing. The reply is a JSON object.
 *     maintain    u32 kind, u32 withdrawals, i64 before, from and to, and then the target, the
 *                 query and the filter, each with its NUL
 *                 The reply is a MaintenanceReport.
 *
 * Readers fail with ERROR_FAILED, and what they fill borrows from the request. */
#pragma once

#include "window/maintenance_request.h"
#include "window/record_batch.h"

/* Takes as many of `entries` as one request holds. The request with the last of them also carries
 * `histories`, which is JSON text or NULL, so that no position is stored before its records. */
void wire_write_delivery(Slice *entries, const char *histories, Buffer *request);

/* The caller owns `*histories`. */
bool wire_read_delivery(Slice request, RecordBatch *records, json_t **histories, GError **error);

void wire_write_maintenance(const MaintenanceRequest *maintenance, Buffer *request);
bool wire_read_maintenance(Slice request, MaintenanceRequest *maintenance, GError **error);

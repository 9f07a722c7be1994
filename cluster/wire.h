/* The bodies of the shard requests and of their replies. peer.h has the envelope and the version.
 * Those that read are made of the numbers of base/bytes.h:
 *
 *     outline     the pins that the reader holds, and the name of a new one (pins.h)
 *                 The reply is an Outline.
 *     sums        The same, and then a request and a report of window/watch/shard_reports.h.
 *     query       the name of a new pin, a version, the microseconds left or 0, and a request of
 *                 index/query/shard_query.h
 *     list        The same, with a request and a reply of listing.h.
 *     arrivals    The same, with an earlier version and a range of times.
 *                 The reply is a list of window/hourly/arrivals.h.
 *
 * This file has those that write. Their numbers are in the machine's byte order.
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

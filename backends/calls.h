/*
 * The way yardd calls a backend. Each call here gives the backend a task with a deadline, and says
 * which backend and step ran out of time. All block, and accept a NULL task.
 */
#pragma once

#include "backends/backend.h"

#define AUTO_LISTING __attribute__((cleanup(backend_listing_free)))
#define AUTO_VIEW __attribute__((cleanup(backend_view_free)))

int backend_list(const struct backend *backend, const char *run_folder,
                 struct backend_listing *listing, const struct task *task, struct error *error);
int backend_create(const struct backend *backend, const struct backend_spec *spec, bool exists,
                   const struct task *task, struct error *error);
int backend_start(const struct backend *backend, const struct backend_spec *spec,
                  struct backend_started *started, const struct task *task, struct error *error);
/* These two go on to their end or deadline, even if the task is cancelled or has lost a need. */
int backend_stop(const struct backend *backend, const struct backend_vm *vm,
                 const struct task *task, struct error *error);
int backend_remove(const struct backend *backend, const struct backend_vm *vm,
                   const struct task *task, struct error *error);

/* These do nothing for a backend that lacks the call. `view` and `usage` are zeroed first. */
void backend_examine(const struct backend *backend, const struct backend_needs *needs,
                     json_t *findings, const struct task *task);
void backend_inspect(const struct backend *backend, const struct backend_vm *vm,
                     struct backend_view *view);
void backend_measure(const struct backend *backend, const struct backend_vm *vm,
                     struct backend_usage *usage);
void backend_stop_helpers(const struct backend *backend, const char *run_folder);

/* The backend must have the table that each of these uses. */
int backend_probe(const struct backend *backend, enum accelerator wanted, const char *kernel,
                  struct backend_host *host, const struct task *task, struct error *error);
int backend_offer_shares(const struct backend *backend, const struct backend_spec *spec,
                         const struct task *task, struct error *error);
int backend_save(const struct backend *backend, const struct backend_spec *spec,
                 const char *template, const struct task *task, struct error *error);
int backend_grow_disk(const struct backend *backend, const struct backend_vm *vm, uint64_t bytes,
                      const struct task *task, struct error *error);
int backend_switch_disk(const struct backend *backend, const struct backend_vm *vm,
                        const char *overlay, const struct task *task, struct error *error);

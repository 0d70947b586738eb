/* The C interface of the OpenACC runtime.
 *
 * Every argument is an i32 (int), an i64 (long long), a float or a pointer, so that `func.call` can express it.
 * `name` is the variable as the user wrote it and `where` is "file:line:column". Both end in NUL, may be null, and
 * must outlive the program, as string literals do. A call that fails reports `where` and ends the program.
 * Any host thread may call the runtime. Each has its own current device, default queue, and pending dimensions and
 * kernel arguments.
 */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Sections ----
 * The calls marked [section] take a variable as `base` and `bytes`. On their own, these are its address and size.
 * After one accforge_dimension call for each dimension, in any order, they mean the elements of size `bytes` at
 *     base + sum((first + k) * byte_stride),  0 <= k < count.
 * The call uses the dimensions up. Strides may be negative. Device memory spans the section from its lowest to its
 * highest byte, and only the section's own elements are copied. An empty section or a null base maps nothing.
 */
void accforge_dimension(long long first, long long count, long long byte_stride);

/* ---- Queues ---- A `queue` is an async argument: a number from 0, or one of these. */
enum { ACCFORGE_ASYNC_DEFAULT = -1, ACCFORGE_SYNC = -2 };

/* The host (ACCFORGE_SYNC) or the queue `waiter` waits for the work now in `queue`, or in all queues. */
void accforge_wait(long long queue, long long waiter, const char *where);
void accforge_wait_all(long long waiter, const char *where);
/* Whether the work of the queue, or of all queues, is complete. */
int accforge_test(long long queue);
int accforge_test_all(void);

/* ---- Data clauses (OpenACC 3.3, 2.6 and 2.7) ----
 *   clause      flags on entry          flags on exit
 *   copy        TO_DEVICE               TO_HOST
 *   copyin      TO_DEVICE               0
 *   copyout     0 or ZERO               TO_HOST
 *   create      0 or ZERO               0
 *   present     PRESENT                 0
 *   no_create   NO_CREATE               NO_CREATE
 *   delete      -                       0
 * `enter data` and `exit data` add DYNAMIC. A `deviceptr` clause needs no call.
 */
enum {
  ACCFORGE_TO_DEVICE = 1,
  ACCFORGE_TO_HOST = 2,
  ACCFORGE_ZERO = 4,
  ACCFORGE_PRESENT = 8,
  ACCFORGE_NO_CREATE = 16,
  ACCFORGE_DYNAMIC = 32,     /* use the dynamic reference count, not the structured one */
  ACCFORGE_FINALIZE = 64,    /* set the dynamic count to zero */
  ACCFORGE_IF_PRESENT = 128, /* absent data is no error */
  ACCFORGE_ALWAYS = 256,     /* copy whatever the reference counts say */
  ACCFORGE_IMPLICIT = 512,   /* an implicit clause, on entry and exit: if one part is present, that part is used */
  /* The directive names several sections of the variable, which may overlap. An element is copied in by the first
   * clause that enters it, and copied out by the last clause that exits it. */
  ACCFORGE_GROUPED = 1024,
  ACCFORGE_KERNEL_ARGUMENT = 2048 /* for accforge_device_address: the result is valid only for the next launch */
};

/* [section] Returns the device address that corresponds to `base`, so the same subscripts work on both sides.
 * It is valid until another section of the variable is entered. For `no_create` data that is not entirely present it
 * returns `base`. */
void *accforge_data_enter(int flags, void *base, long long bytes, long long queue, const char *name, const char *where);
/* [section] Absent data is left alone. */
void accforge_data_exit(int flags, void *base, long long bytes, long long queue, const char *name, const char *where);
/* The host gives this memory up, so its copies go too, whatever their reference counts. */
void accforge_forget(void *host, long long bytes, const char *where);
/* [section] `flags` is TO_DEVICE or TO_HOST, and may add IF_PRESENT. With GROUPED, it precedes the exits of an
 * `exit data` directive, and copies the section only if they release a larger mapping that contains it. */
void accforge_update(int flags, void *base, long long bytes, long long queue, const char *name, const char *where);
/* [section] The device address of `base`, for `use_device` and acc.getdeviceptr. One present part is enough. With 0
 * bytes and no dimensions, so is any data that holds `base` or is a section of it. With IF_PRESENT, or for an empty
 * section, absent data gives `base`. With NO_CREATE, so does partly present data. Without KERNEL_ARGUMENT, the device
 * copy keeps this address for as long as it is present. */
void *accforge_device_address(int flags, void *base, long long bytes, const char *name, const char *where);
/* [section] */
int accforge_is_present(void *base, long long bytes);
/* The host address of mapped device memory, or null. */
void *accforge_host_address(void *device);

/* `pointer` is the host address of a pointer, or of a descriptor of `bytes` bytes that starts with one. Nothing happens
 * unless it is present, and its target is present or null. Updates and copies leave an attached pointer as it is
 * on each side. */
void accforge_attach(void *pointer, long long bytes, long long queue, const char *name, const char *where);
/* `flags` is 0 or FINALIZE. */
void accforge_detach(int flags, void *pointer, long long queue, const char *name, const char *where);

/* Makes the global `symbol` of the gpu.module `module` the device copy of `host`, for the rest of the program.
 * `flags` is 0 or TO_DEVICE. */
void accforge_declare_global(int flags, void *host, long long bytes, const char *module, const char *symbol,
                             const char *name, const char *where);
/* The same global holds the device copy of `host`, but only while a data clause makes that present, as for `link`. */
void accforge_link_global(void *host, long long bytes, const char *module, const char *symbol, const char *name,
                          const char *where);
/* The same global is the device copy of the pointer or descriptor `pointer`. During each launch it points to the device
 * copy of the target, if that is present. */
void accforge_link_pointer(void *pointer, long long bytes, const char *module, const char *symbol, const char *name,
                           const char *where);
/* acc_map_data and acc_unmap_data. */
void accforge_map(void *host, void *device, long long bytes, const char *where);
void accforge_unmap(void *host, const char *where);

/* [section] A device copy outside the present table, for `firstprivate` and for descriptors made for one launch.
 * Returns the device address that corresponds to `base`. The next launch on `queue` frees it when it ends. */
void *accforge_private_copy(void *base, long long bytes, long long queue, const char *name, const char *where);

/* ---- Launches ---- Give the kernel's parameters in order, then launch. */
/* [section] Makes all present sections of this whole variable reachable from one device address. It may move them, so
 * it precedes the address lookups of the launch. */
void accforge_merge_sections(void *base, long long bytes, const char *name, const char *where);
void accforge_argument_integer(long long value, int bytes); /* 1, 2, 4 or 8 bytes */
void accforge_argument_f32(float value);
void accforge_argument_f64(double value);
void accforge_argument_bytes(const void *value, long long bytes, long long alignment);
/* A pointer as given: a device address, or host memory that is registered. */
void accforge_argument_pointer(void *pointer);
/* The same, to memory that the kernel leaves as it is: `bytes` bytes, or all of a private copy. A device can then skip
 * copying the same contents for the next launch. */
void accforge_argument_read_only(void *pointer, long long bytes);
/* [section] A host pointer, translated as by accforge_device_address. */
void accforge_argument_present(int flags, void *base, long long bytes, const char *name, const char *where);
void accforge_launch(const char *module, const char *kernel, long long grid_x, long long grid_y, long long grid_z,
                     long long block_x, long long block_y, long long block_z, long long shared_bytes, long long queue,
                     const char *where);

/* ---- Memory that the program manages: gpu.alloc, gpu.memcpy, acc_malloc and their kin ---- */
void *accforge_allocate(long long bytes, const char *name, const char *where);
/* acc_malloc: returns null unless `bytes` is positive and can be allocated. A shutdown frees this memory. */
void *accforge_try_allocate(long long bytes, const char *where);
/* Memory that both sides can use: `gpu.alloc host_shared`. */
void *accforge_allocate_shared(long long bytes, const char *name, const char *where);
void accforge_free(void *pointer, long long queue, const char *where);
/* Whether the address lies in a device allocation. Where memory is shared, any does. */
int accforge_is_device_address(void *address);
/* Each pointer may be a host or a device address. */
void accforge_memcpy(void *to, const void *from, long long bytes, long long queue, const char *where);
/* Stores `count` elements of `element_bytes` bytes (1, 2, 4 or 8), each the low bytes of `bits`. */
void accforge_memset(void *to, long long bits, int element_bytes, long long count, long long queue, const char *where);
/* Kernels that get a pointer into this range as an argument read and write the host's data. */
void accforge_host_register(void *host, long long bytes, const char *name, const char *where);
void accforge_host_unregister(void *host, const char *where);

/* ---- Devices ----
 * A `type` is a value of the `openacc` module: 1 default, 2 host, 3 not host, 4 nvidia (or the emulator in its place),
 * 5 current. Each device has its own present table and queues. A run has one device, number 0, and cannot switch to the
 * host. Selecting, initializing or shutting down a device that does not exist is an error.
 */
int accforge_device_count(int type);
int accforge_get_device_type(void); /* 2 or 4; kernels that are compiled for the CPU may call it too */
/* Returns -1 if there is no device of `type`. */
int accforge_get_device_number(int type);
/* Each of these makes a device current and initializes it. A negative `number` keeps the number selected for `type`. */
void accforge_set_device(int type, long long number, const char *where);
/* acc_set_device_num: a negative `number` selects the default number. `type` 0 sets the number for all types. */
void accforge_select_device(int type, long long number, const char *where);
/* A device of the current type. A negative `number` is an error. */
void accforge_set_device_number(long long number, const char *where);
/* Initializes the current device. */
void accforge_init(const char *where);

/* These complete all work, and free the memory of acc_malloc and all mapped data but the declared globals: on one
 * device, on all devices of `type`, and on all devices. */
void accforge_shutdown_device(int type, long long number, const char *where);
void accforge_shutdown_device_type(int type, const char *where);
void accforge_shutdown(const char *where);

/* 1: memory in bytes, 2: free memory, 3: whether memory is shared with the host. Any other property, or a device that
 * does not exist, gives 0. For the `type` 5, `number` is ignored. */
long long accforge_device_property(int type, long long number, int property, const char *where);
/* The same for 4: name, 5: vendor, 6: driver, with null in place of 0. */
const char *accforge_device_text(int type, long long number, int property, const char *where);

/* ACCFORGE_ASYNC_DEFAULT has no effect, and -3 (acc_async_default) restores the initial queue. */
void accforge_set_default_async(long long queue, const char *where);
long long accforge_get_default_async(void);

/* Ends the program with an error, for cf.assert and the like. */
__attribute__((noreturn)) void accforge_fail(const char *message, const char *where);

#ifdef __cplusplus
}
#endif

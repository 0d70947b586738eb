// Per-thread objects with destructors.
#pragma once

#include <pthread.h>

namespace accforge {

// Returns the calling thread's instance of `T`. It is destroyed when the thread exits, but not by `exit`: that destroys
// `thread_local` objects before it calls the program's exit handlers, which may still use OpenACC.
template <class T> T &get_thread_instance() {
  static thread_local T *instance = nullptr;
  if (instance) return *instance;
  static const pthread_key_t key = [] {
    pthread_key_t new_key;
    pthread_key_create(&new_key, [](void *) {
      delete instance;
      instance = nullptr;
    });
    return new_key;
  }();
  pthread_setspecific(key, instance = new T);
  return *instance;
}

}  // namespace accforge

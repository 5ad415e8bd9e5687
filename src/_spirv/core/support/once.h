/* A pointer that is filled once, by whichever thread comes first, without a lock. */
#ifndef SV_ONCE_H
#define SV_ONCE_H

#include "base.h"

SV_INLINE void *sv_once_get(void *const *slot) {
#ifdef _MSC_VER
    return _InterlockedCompareExchangePointer((void **)slot, NULL, NULL);
#else
    return __atomic_load_n(slot, __ATOMIC_ACQUIRE);
#endif
}

/* Fills the slot if it is still empty, and returns what it then holds. */
SV_INLINE void *sv_once_set(void **slot, void *value) {
#ifdef _MSC_VER
    void *earlier = _InterlockedCompareExchangePointer(slot, value, NULL);
#else
    void *earlier = NULL;
    __atomic_compare_exchange_n(slot, &earlier, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
#endif
    return earlier ? earlier : value;
}

/* A lock for a few instructions' time. A null pointer is an open one. */
SV_INLINE void sv_spin_lock(void **lock) {
#ifdef _MSC_VER
    while (_InterlockedExchangePointer(lock, lock) != NULL) continue;
#else
    while (__atomic_exchange_n(lock, (void *)lock, __ATOMIC_ACQUIRE) != NULL) continue;
#endif
}

SV_INLINE void sv_spin_unlock(void **lock) {
#ifdef _MSC_VER
    _InterlockedExchangePointer(lock, NULL);
#else
    __atomic_store_n(lock, NULL, __ATOMIC_RELEASE);
#endif
}

#endif

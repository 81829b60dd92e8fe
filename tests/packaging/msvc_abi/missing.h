/* What Microsoft's windows.h declares, and Wine's does not. */
#pragma once

#define USE_COMPILER_EXCEPTIONS
#include <windows.h>

extern "C" {
using NTSTATUS = LONG;
#include <rtlsupportapi.h>

WINBASEAPI void WINAPI GetCurrentThreadStackLimits(ULONG_PTR *low, ULONG_PTR *high);
WINBASEAPI BOOL WINAPI SetThreadStackGuarantee(ULONG *size);
}

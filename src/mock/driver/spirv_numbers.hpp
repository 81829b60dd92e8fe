// The numbers of SPIR-V's specification.
#pragma once

#include <cstddef>
#include <cstdint>

namespace l0guard::mock::spv {

constexpr uint32_t kMagic = 0x07230203;
constexpr size_t kHeaderWords = 5;
constexpr size_t kVersionWord = 1;
constexpr size_t kBoundWord = 3;
constexpr uint32_t kMaxBound = 1U << 22;
enum Operation : uint16_t {
  kName = 5,
  kLine = 8,
  kExtension = 10,
  kExtInst = 12,
  kEntryPoint = 15,
  kExecutionMode = 16,
  kCapability = 17,
  kTypeVoid = 19,
  kTypeBool = 20,
  kTypeInt = 21,
  kTypeFloat = 22,
  kTypeVector = 23,
  kTypeImage = 25,
  kTypeSampler = 26,
  kTypeArray = 28,
  kTypeStruct = 30,
  kTypePointer = 32,
  kTypeFunction = 33,
  kTypeForwardPointer = 39,
  kConstant = 43,
  kConstantNull = 46,
  kSpecConstantTrue = 48,
  kSpecConstantFalse = 49,
  kSpecConstant = 50,
  kSpecConstantOp = 52,
  kFunction = 54,
  kFunctionParameter = 55,
  kFunctionEnd = 56,
  kFunctionCall = 57,
  kVariable = 59,
  kLoad = 61,
  kStore = 62,
  kCopyMemory = 63,
  kCopyMemorySized = 64,
  kAccessChain = 65,
  kInBoundsAccessChain = 66,
  kPtrAccessChain = 67,
  kInBoundsPtrAccessChain = 70,
  kDecorate = 71,
  kCompositeConstruct = 80,
  kCompositeExtract = 81,
  kCompositeInsert = 82,
  kCopyObject = 83,
  kUConvert = 113,
  kConvertPtrToU = 117,
  kConvertUToPtr = 120,
  kBitcast = 124,
  kIAdd = 128,
  kIMul = 132,
  kUDiv = 134,
  kUMod = 137,
  kSelect = 169,
  kIEqual = 170,
  kINotEqual = 171,
  kControlBarrier = 224,
  kMemoryBarrier = 225,
  kAtomicLoad = 227,
  kAtomicStore = 228,
  kAtomicXor = 242,
  kPhi = 245,
  kLabel = 248,
  kBranch = 249,
  kBranchConditional = 250,
  kReturn = 253,
  kReturnValue = 254,
  kUnreachable = 255,
  kGroupBroadcast = 263,
  kGroupIAdd = 264,
  kNoLine = 317,
  kAtomicFlagTestAndSet = 318,
  kTypeUntypedPointer = 4417,
  kSubgroupBlockRead = 5575,
  kSubgroupBlockWrite = 5576,
  kFunctionPointerCall = 5601,
  kAtomicFMin = 5614,
  kAtomicFMax = 5615,
  kAtomicFAdd = 6035,
};
constexpr uint16_t kUntypedChains[] = {4419, 4420, 4423, 4424};
enum Mode : uint8_t { kLocalSize = 17, kLocalSizeHint = 18, kSubgroupSize = 35 };
enum Decoration : uint8_t { kSpecId = 1, kPacked = 10, kBuiltIn = 11, kReadOnly = 22, kLinkage = 41 };
enum Storage : uint8_t { kInput = 1, kWorkgroup = 4, kCrossWorkgroup = 5, kFunctionStorage = 7 };
constexpr uint32_t kImportLinkage = 1;
constexpr uint32_t kVolatile = 1;
constexpr uint32_t kInline = 1;
constexpr uint32_t kDontInline = 2;
constexpr uint32_t kOptNone = 0x10000;
constexpr uint32_t kFirstVectorAccess = 171;  // OpenCL's vloadn, vstoren and the like
constexpr uint32_t kLastVectorAccess = 182;
constexpr char kFunctionPointers[28] = "SPV_INTEL_function_pointers";
constexpr uint32_t kIndirectReferences = 5604;    // its capability
constexpr uint32_t kReferencedIndirectly = 5602;  // and its decoration

constexpr uint32_t kSubgroupDispatch = 58;  // the capability to require a size
constexpr uint32_t kWorkgroupScope = 2;
constexpr uint32_t kSubgroupScope = 3;
constexpr uint32_t kReduce = 0;

constexpr bool is_within(uint32_t number, uint32_t first, uint32_t last) { return first <= number && number <= last; }

// These may come before the first thing that a function does.
constexpr bool is_preamble(Operation operation) {
  return operation == kFunction || operation == kFunctionParameter || operation == kLabel || operation == kVariable ||
         operation == kLine || operation == kNoLine;
}

// These have a scope for their third operand.
constexpr bool is_group_operation(uint32_t number) {
  return is_within(number, 261, 271) || is_within(number, 333, 366) || number == 4431 || is_within(number, 6401, 6408);
}

enum BuiltIn : uint8_t {
  kNumWorkgroups = 24,
  kWorkgroupSize = 25,
  kWorkgroupId = 26,
  kLocalId = 27,
  kGlobalId = 28,
  kWorkDim = 30,
  kGlobalSize = 31,
  kEnqueuedSize = 32,
  kGlobalOffset = 33,
  kGlobalLinearId = 34
};

}  // namespace l0guard::mock::spv

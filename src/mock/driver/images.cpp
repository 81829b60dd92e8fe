// Images and samplers. An image is rows of pixels with no padding, of its first level alone.
#include <algorithm>

#include "mock/driver/commands.hpp"
#include "mock/driver/memory.hpp"

namespace l0guard::mock {
namespace {

constexpr uint32_t kMaxSide = 16384;
constexpr uint32_t kMaxSlices = 2048;

struct Layout {
  uint32_t number;
  uint32_t pixel_size;
  uint32_t channels;
};

constexpr Layout kLayouts[] = {{ZE_IMAGE_FORMAT_LAYOUT_8, 1, 1},           {ZE_IMAGE_FORMAT_LAYOUT_Y8, 1, 1},
                               {ZE_IMAGE_FORMAT_LAYOUT_16, 2, 1},          {ZE_IMAGE_FORMAT_LAYOUT_Y16, 2, 1},
                               {ZE_IMAGE_FORMAT_LAYOUT_32, 4, 1},          {ZE_IMAGE_FORMAT_LAYOUT_8_8, 2, 2},
                               {ZE_IMAGE_FORMAT_LAYOUT_16_16, 4, 2},       {ZE_IMAGE_FORMAT_LAYOUT_32_32, 8, 2},
                               {ZE_IMAGE_FORMAT_LAYOUT_5_6_5, 2, 3},       {ZE_IMAGE_FORMAT_LAYOUT_8_8_8, 3, 3},
                               {ZE_IMAGE_FORMAT_LAYOUT_11_11_10, 4, 3},    {ZE_IMAGE_FORMAT_LAYOUT_16_16_16, 6, 3},
                               {ZE_IMAGE_FORMAT_LAYOUT_32_32_32, 12, 3},   {ZE_IMAGE_FORMAT_LAYOUT_5_5_5_1, 2, 4},
                               {ZE_IMAGE_FORMAT_LAYOUT_4_4_4_4, 2, 4},     {ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, 4, 4},
                               {ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2, 4, 4},  {ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16, 8, 4},
                               {ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32, 16, 4}};

// All zero for the formats of video, most of which have planes.
Layout layout_of(uint32_t number) {
  for (const Layout &layout : kLayouts) {
    if (layout.number == number) return layout;
  }
  return {};
}

// Whether a kernel would see anything but each channel in its place.
bool is_swizzled(View format) {
  using namespace ze_image_format_t;
  const uint32_t sources[] = {format[x], format[y], format[z], format[w]};
  if (sources[0] == ZE_IMAGE_FORMAT_SWIZZLE_D) return false;  // a depth is all that it has
  for (uint32_t n = 0; n < 4; ++n) {
    const uint32_t absent = n == 3 ? ZE_IMAGE_FORMAT_SWIZZLE_1 : ZE_IMAGE_FORMAT_SWIZZLE_0;
    const bool plain = sources[n] == ZE_IMAGE_FORMAT_SWIZZLE_R + n || sources[n] >= ZE_IMAGE_FORMAT_SWIZZLE_X ||
                       (n >= layout_of(format[layout]).channels && sources[n] == absent);
    if (!plain) return true;
  }
  return false;
}

// False if it is too large. The layers of an array are its last dimension.
bool read_shape(View description, Image &image) {
  using namespace ze_image_desc_t;
  const uint32_t sort = description[ze_image_desc_t::type];
  const uint32_t layers = std::max(description[arraylevels], 1U);
  image.sort = sort;
  image.layout = description[format][ze_image_format_t::layout];
  image.number_type = description[format][ze_image_format_t::type];
  image.pixel_size = layout_of(image.layout).pixel_size;
  image.swizzled = is_swizzled(description[format]);
  image.extent[0] = description[width];
  if (sort == ZE_IMAGE_TYPE_1DARRAY) image.extent[1] = layers;
  if (sort == ZE_IMAGE_TYPE_2DARRAY) image.extent[2] = layers;
  if (sort == ZE_IMAGE_TYPE_3D) image.extent[2] = std::max(description[depth], 1U);
  if (sort >= ZE_IMAGE_TYPE_2D && sort <= ZE_IMAGE_TYPE_3D) image.extent[1] = std::max(description[height], 1U);
  return image.extent[0] <= (sort == ZE_IMAGE_TYPE_BUFFER ? kMaxAllocation : kMaxSide) && image.extent[1] <= kMaxSide &&
         image.extent[2] <= kMaxSlices;
}

size_t dimensions_of(const Image &image) {
  if (image.sort == ZE_IMAGE_TYPE_1D || image.sort == ZE_IMAGE_TYPE_BUFFER) return 1;
  return image.sort == ZE_IMAGE_TYPE_1DARRAY || image.sort == ZE_IMAGE_TYPE_2D ? 2 : 3;
}

Word size_of(const Image &image) { return image.slice_pitch() * image.extent[2]; }

// A box of pixels in an image, as bytes.
struct Box {
  Region region;
  Word extent[3];
};

// All of the image if there is no `part`.
Result read_box(Call &call, const Image &image, View part, Box &box) {
  using namespace ze_image_region_t;
  if (!image.pixel_size) return call.unsupported("copies-of-video-formats");
  Word origin[3] = {};
  std::copy_n(image.extent, 3, box.extent);
  if (part) {
    const Word wanted[] = {part[originX], part[originY], part[originZ], part[width], part[height], part[depth]};
    // Programs put anything in the dimensions that an image lacks.
    for (size_t n = 0; n < dimensions_of(image); ++n) {
      origin[n] = wanted[n];
      box.extent[n] = wanted[3 + n];
      if (origin[n] + box.extent[n] > image.extent[n]) return call.reject("the region runs past the image");
    }
  }
  box.extent[0] *= image.pixel_size;
  const Word offset = origin[0] * image.pixel_size + origin[1] * image.pitch() + origin[2] * image.slice_pitch();
  box.region = {image.pixels->bytes + offset, image.pitch(), image.slice_pitch()};
  return ZE_RESULT_SUCCESS;
}

Command copy_of(const Box &box, Image &image) {
  Command command = command_to(Command::Action::kCopy);
  std::copy_n(box.extent, 3, command.extent);
  command.uses.add(&image);
  return command;
}

}  // namespace

BEHAVIOUR(k_zeDeviceGetImageProperties) {
  using namespace ze_device_image_properties_t;
  const View properties = call.view(1).cleared(kSize);
  properties[maxImageDims1D] = properties[maxImageDims2D] = kMaxSide;
  properties[maxImageDims3D] = properties[maxImageArraySlices] = kMaxSlices;
  properties[maxImageBufferSize] = kMaxAllocation / 16;
  properties[maxSamplers] = 16;
  properties[maxReadImageArgs] = properties[maxWriteImageArgs] = 128;
  // There are no bindless images.
  if (const View more = call.extension(properties, ZE_STRUCTURE_TYPE_PITCHED_ALLOC_DEVICE_EXP_PROPERTIES)) {
    more.cleared(ze_device_pitched_alloc_exp_properties_t::kSize);
  }
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeImageGetProperties) {
  call.view(2)[ze_image_properties_t::samplerFilterFlags] = ZE_IMAGE_SAMPLER_FILTER_FLAG_LINEAR;
  if (const View more = call.extension(call.view(2), ZE_STRUCTURE_TYPE_IMAGE_FORMAT_SUPPORT_EXT_PROPERTIES)) {
    const uint32_t layout = call.view(1)[ze_image_desc_t::format][ze_image_format_t::layout];
    more[ze_image_format_support_ext_properties_t::supported] = layout_of(layout).pixel_size != 0;
  }
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeImageCreate) {
  if (call.view(2)[ze_image_desc_t::type] >= ZE_IMAGE_TYPE_BUFFER)
    return call.reject("the device has no such type of image");
  if (call.view(2)[ze_image_desc_t::format][ze_image_format_t::layout] > ZE_IMAGE_FORMAT_LAYOUT_32_32_32)
    return ZE_RESULT_ERROR_INVALID_ENUMERATION;
  if (!call.view(2)[ze_image_desc_t::width]) return call.reject("the image has no width");
  const Ref<Image> image = static_cast<Image *>(make_object(type::image));
  if (!read_shape(call.view(2), *image)) return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  image->device = &call.device(1);
  image->pixels = new Allocation;
  Allocation &pixels = *image->pixels;
  if (const Result result = import_bytes(call, call.view(2), pixels, size_of(*image))) return result;
  if (!pixels.bytes) {
    pixels.size = size_of(*image);
    if (!charge(pixels, image->device)) return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    if (!store(pixels, pixels.size, 0, true)) return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  }
  call.create(*image, L0GUARD_KIND_IMAGE, call.object(0), 3);
  return ZE_RESULT_SUCCESS;
}

// A view reads the same bytes in another shape.
BEHAVIOUR(k_zeImageViewCreateExt, k_zeImageViewCreateExp) {
  const Image &whole = *call.object<Image>(3);
  if (!whole.pixel_size) return call.unsupported("views-of-video-formats");
  const Ref<Image> view = static_cast<Image *>(make_object(type::image));
  if (!read_shape(call.view(2), *view) || size_of(*view) > size_of(whole)) {
    return call.reject("the view is larger than its image");
  }
  view->device = &call.device(1);
  view->pixels = whole.pixels;
  call.create(*view, L0GUARD_KIND_IMAGE, call.object(0), 4);
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeImageGetMemoryPropertiesExp) {
  using namespace ze_image_memory_properties_exp_t;
  const Image &image = *call.object<Image>(0);
  if (!image.pixel_size) return call.unsupported("sizes-of-video-formats");
  call.view(1)[ze_image_memory_properties_exp_t::size] = size_of(image);
  call.view(1)[rowPitch] = image.pitch();
  call.view(1)[slicePitch] = image.slice_pitch();
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeImageGetAllocPropertiesExt) {
  call.view(2)[ze_image_allocation_ext_properties_t::id] = call[1];
  const Image &image = *call.object<Image>(1);
  return image.pixel_size ? export_bytes(call, call.view(2), *image.pixels) : ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeCommandListAppendImageCopy, k_zeCommandListAppendImageCopyRegion) {
  const bool whole = call.id == k_zeCommandListAppendImageCopy;
  Image &to = *call.object<Image>(1);
  Image &from = *call.object<Image>(2);
  Box target = {};
  Box source = {};
  if (const Result result = read_box(call, to, View(whole ? 0 : call[3]), target)) return result;
  if (const Result result = read_box(call, from, View(whole ? 0 : call[4]), source)) return result;
  if (to.pixel_size != from.pixel_size || !std::equal(source.extent, source.extent + 3, target.extent)) {
    return call.reject("the source and the destination differ in size");
  }
  Command command = copy_of(source, from);
  command.uses.add(&to);
  command.to = target.region;
  command.from = source.region;
  return append(call, command);
}

BEHAVIOUR(k_zeCommandListAppendImageCopyToMemory, k_zeCommandListAppendImageCopyToMemoryExt,
          k_zeCommandListAppendImageCopyFromMemory, k_zeCommandListAppendImageCopyFromMemoryExt) {
  const bool reads = call.function().arguments[2].role == Argument::kHandle;
  const bool pitched =
      call.id == k_zeCommandListAppendImageCopyToMemoryExt || call.id == k_zeCommandListAppendImageCopyFromMemoryExt;
  Image &image = *call.object<Image>(reads ? 2 : 1);
  Box box = {};
  if (const Result result = read_box(call, image, call.view(3), box)) return result;
  if (!box.extent[0]) return call.reject("the region has no width", ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  Region memory = {call[reads ? 1 : 2], pitched && call[4] ? call[4] : box.extent[0], 0};
  memory.slice_pitch = pitched && call[5] ? call[5] : memory.pitch * box.extent[1];
  // Each layer of a row is a slice of the memory.
  if (image.sort == ZE_IMAGE_TYPE_1DARRAY && pitched && call[5] && call[5] != memory.pitch * box.extent[1]) {
    memory.pitch = call[5];
  }
  Command command = copy_of(box, image);
  command.to = reads ? memory : box.region;
  command.from = reads ? box.region : memory;
  return append_transfer(call, command);
}

BEHAVIOUR(k_zeSamplerCreate) {
  using namespace ze_sampler_desc_t;
  const View sampler = call.view(2);
  if (sampler[addressMode] > ZE_SAMPLER_ADDRESS_MODE_MIRROR || sampler[filterMode] > ZE_SAMPLER_FILTER_MODE_LINEAR) {
    return call.reject("there is no such mode", ZE_RESULT_ERROR_UNINITIALIZED);
  }
  call.create<Sampler>(L0GUARD_KIND_SAMPLER, call.object(0), 3).description = {
      sampler[addressMode], sampler[filterMode], sampler[isNormalized] != 0};
  return ZE_RESULT_SUCCESS;
}

}  // namespace l0guard::mock

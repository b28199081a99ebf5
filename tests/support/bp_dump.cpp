// bp_dump STREAM VARIABLE STEP: prints the variable's type, steps and shape, and then its bytes.
#include <adios2_c.h>

#include <cstdio>
#include <string>
#include <vector>

int main(int /*argc*/, char** argv) {
  adios2_io* io = adios2_declare_io(adios2_init_serial(), "dump");
  adios2_engine* engine = adios2_open(io, argv[1], adios2_mode_readRandomAccess);
  adios2_variable* variable = adios2_inquire_variable(io, argv[2]);
  adios2_type type{};
  size_t steps = 0;
  size_t dimensions = 0;
  adios2_variable_type(&type, variable);
  adios2_variable_steps(&steps, variable);
  adios2_variable_ndims(&dimensions, variable);
  std::vector<size_t> shape(dimensions);
  adios2_variable_shape(shape.data(), variable);

  std::printf("%s %zu", type == adios2_type_double ? "f8" : (type == adios2_type_float ? "f4" : "i4"), steps);
  size_t bytes = type == adios2_type_double ? 8 : 4;
  for (const auto length : shape) {
    std::printf(" %zu", length);
    bytes *= length;
  }
  std::printf("\n");
  std::vector<char> values(bytes);
  adios2_set_step_selection(variable, std::stoul(argv[3]), 1);
  adios2_get(engine, variable, values.data(), adios2_mode_sync);
  std::fwrite(values.data(), 1, bytes, stdout);
  return adios2_close(engine);
}

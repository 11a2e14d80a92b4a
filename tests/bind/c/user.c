/* Ownership and errors, as a C program meets them. It runs under LeakSanitizer. */
#include <opforge/aten.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                  \
  if (!(condition)) {                                                                     \
    fprintf(stderr, "line %d: %s: %s\n", __LINE__, #condition, opf_last_error());         \
    exit(1);                                                                              \
  }
#define OK(call) CHECK((call) == OPF_OK)
#define FAILS(call, part) CHECK((call) == OPF_ERROR && strstr(opf_last_error(), part))

static const int64_t sizes[] = {2, 3};
static const opf_int_list shape = {sizes, 2};

static opf_tensor matrix(void) {
  const float data[] = {0, 1, 2, 3, 4, 5};
  opf_tensor tensor;
  OK(opf_tensor_from_data(data, sizeof data, shape, OPF_FLOAT32, &tensor));
  return tensor;
}

static void results(opf_tensor x) {
  opf_tensor sum, same, indices;
  opf_tensor_list rows;
  opf_scalar item;
  double data[6];
  OK(aten_add_Tensor(x, x, opf_scalar_int(2), &sum));
  OK(aten_add__Tensor(sum, x, opf_scalar_float(0.5), NULL));
  OK(aten_add__Tensor(sum, x, opf_scalar_int(-1), &same));
  CHECK(same == sum);
  opf_tensor_free(sum);
  OK(opf_tensor_to_data(same, OPF_FLOAT64, data, sizeof data));
  CHECK(data[1] == 2.5 && data[5] == 12.5);
  opf_tensor_free(same);

  OK(aten_max_dim(x, 1, false, NULL, &indices));
  OK(opf_tensor_to_data(indices, OPF_FLOAT64, data, 2 * sizeof *data));
  CHECK(data[0] == 2 && data[1] == 2);
  opf_tensor_free(indices);

  OK(aten_unbind_int(x, 0, NULL));
  OK(aten_unbind_int(x, 0, &rows));
  CHECK(rows.size == 2);
  same = opf_tensor_retain(rows.data[1]);
  opf_tensor_list_free(rows);
  OK(opf_tensor_get(same, (opf_int_list){sizes, 1}, &item));
  CHECK(item.kind == OPF_SCALAR_FLOAT && item.real == 5);
  opf_tensor_free(same);

  OK(aten_full((opf_int_list){NULL, 0}, opf_scalar_complex(1, -2), NULL, NULL, NULL, NULL, &sum));
  OK(aten_item(sum, &item));
  CHECK(item.kind == OPF_SCALAR_COMPLEX && item.real == 1 && item.imag == -2);
  opf_tensor_free(sum);
}

static void mistakes(opf_tensor x) {
  const opf_scalar one = opf_scalar_int(1), unknown = {9, 0, 0, 0};
  const int32_t wrong = 99;
  const opf_device device = {-1, 0};
  const opf_tensor with_null[] = {x, NULL};
  float small[5];
  opf_tensor untouched = x;
  FAILS(aten_mm(x, x, &untouched), "2x3 and 2x3");
  FAILS(aten_max_dim(x, 5, false, &untouched, &untouched), "out of range");
  FAILS(aten_mm(x, NULL, &untouched), "NULL");
  FAILS(aten_cat((opf_tensor_list){with_null, 2}, 0, &untouched), "NULL");
  FAILS(aten_cat((opf_tensor_list){NULL, 2}, 0, &untouched), "NULL");
  FAILS(aten_add_Tensor(x, x, unknown, &untouched), "9 is not a kind");
  FAILS(aten_full(shape, one, &wrong, NULL, NULL, NULL, &untouched), "99 is not a dtype");
  FAILS(aten_full(shape, one, NULL, &wrong, NULL, NULL, &untouched), "99 is not a layout");
  FAILS(aten_full(shape, one, NULL, NULL, &device, NULL, &untouched), "-1 is not a device type");
  FAILS(aten_mse_loss(x, x, 3, &untouched), "3 is not a reduction");
  FAILS(opf_tensor_from_data(NULL, 24, shape, OPF_FLOAT32, &untouched), "NULL");
  FAILS(opf_tensor_to_data(x, OPF_FLOAT32, small, sizeof small), "20 bytes do not fit");
  FAILS(opf_optimizer_step(NULL), "NULL");
  FAILS(opf_archive_open(NULL, NULL), "NULL");
  CHECK(untouched == x);
  opf_tensor_free(NULL);
  opf_tensor_list_free((opf_tensor_list){NULL, 0});
}

static void *fail_elsewhere(void *unused) {
  CHECK(!*opf_last_error());
  FAILS(aten_item(NULL, NULL), "NULL");
  return unused;
}

int main(int count, char **arguments) {
  opf_tensor x = matrix();
  pthread_t thread;
  results(x);
  mistakes(x);

  FAILS(aten_mm(x, x, NULL), "2x3");
  CHECK(!pthread_create(&thread, NULL, fail_elsewhere, NULL) && !pthread_join(thread, NULL));
  CHECK(strstr(opf_last_error(), "2x3"));

  /* To show that the leak check can fail. */
  for (int leak = 0; count > 1 && leak < atoi(arguments[1]); leak++) matrix();
  opf_tensor_free(x);
  return 0;
}

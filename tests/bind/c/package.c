/* Runs a .pt2 package on the tensor "x" of a file, and saves its two results there. */
#include <opforge/aten.h>
#include <stdio.h>

int main(int count, char **arguments) {
  const opf_string names[] = {"0", "1"};
  opf_package package;
  opf_archive archive;
  opf_tensor input;
  opf_tensor_list results;
  if (count != 3) return 2;
  if (opf_package_load(arguments[1], &package) || opf_archive_open(arguments[2], &archive) ||
      opf_archive_read(archive, "x", &input) || opf_package_run(package, (opf_tensor_list){&input, 1}, &results) ||
      opf_save(arguments[2], (opf_string_list){names, 2}, results)) {
    fprintf(stderr, "%s\n", opf_last_error());
    return 1;
  }
  opf_tensor_list_free(results);
  opf_tensor_free(input);
  opf_archive_free(archive);
  opf_package_free(package);
  return 0;
}

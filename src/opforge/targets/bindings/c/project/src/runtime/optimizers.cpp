// PyTorch's C++ optimisers, each with one group of parameters.
#include <torch/optim/adam.h>
#include <torch/optim/rmsprop.h>
#include <torch/optim/sgd.h>

#include <mutex>
#include <unordered_set>

#include "common.h"

using namespace opforge;
namespace optim = torch::optim;

struct opf_optimizer_object {
  std::unique_ptr<optim::Optimizer> optimizer;
  // A language may run `step` outside its own lock.
  std::mutex mutex;
};

namespace {

template <class Optimizer, class Options>
opf_status create_optimizer(const Options& options, opf_optimizer* result) {
  return guarded([&] {
    auto object = std::make_unique<opf_optimizer_object>();
    object->optimizer = std::make_unique<Optimizer>(std::vector<at::Tensor>(), options);
    into(result).fill(std::move(object));
  });
}

template <class Body>
opf_status with_optimizer(opf_optimizer handle, Body body) {
  return guarded([&] {
    auto& object = from_c(As<opf_optimizer_object>{}, handle);
    std::lock_guard lock(object.mutex);
    body(*object.optimizer, object.optimizer->param_groups().front());
  });
}

// RMSprop makes these in a parameter's first step only, and only if it has momentum by then.
void add_momentum_buffers(optim::Optimizer& rmsprop) {
  for (auto& entry : rmsprop.state()) {
    auto& state = static_cast<optim::RMSpropParamState&>(*entry.second);
    if (!state.momentum_buffer().defined()) {
      state.momentum_buffer(at::zeros_like(state.square_avg()));
    }
  }
}

} // namespace

opf_status opf_optimizer_sgd(double learning_rate, double momentum, double dampening, double weight_decay,
                             bool nesterov, opf_optimizer* result) {
  optim::SGDOptions options(learning_rate);
  options.momentum(momentum).dampening(dampening).weight_decay(weight_decay).nesterov(nesterov);
  return create_optimizer<optim::SGD>(options, result);
}

opf_status opf_optimizer_adam(double learning_rate, double beta1, double beta2, double eps, double weight_decay,
                              bool amsgrad, opf_optimizer* result) {
  optim::AdamOptions options(learning_rate);
  options.betas({beta1, beta2}).eps(eps).weight_decay(weight_decay).amsgrad(amsgrad);
  return create_optimizer<optim::Adam>(options, result);
}

opf_status opf_optimizer_rmsprop(double learning_rate, double alpha, double eps, double weight_decay,
                                 double momentum, bool centered, opf_optimizer* result) {
  optim::RMSpropOptions options(learning_rate);
  options.alpha(alpha).eps(eps).weight_decay(weight_decay).momentum(momentum).centered(centered);
  return create_optimizer<optim::RMSprop>(options, result);
}

opf_status opf_optimizer_add_parameters(opf_optimizer optimizer, opf_tensor_list parameters) {
  return with_optimizer(optimizer, [&](optim::Optimizer&, optim::OptimizerParamGroup& group) {
    std::vector<at::Tensor> all = group.params();
    for (opf_tensor handle : items_of(parameters)) {
      all.push_back(from_c(As<Defined>{}, handle));
      TORCH_CHECK(all.back().is_leaf(), "a parameter must be a leaf, not a result that autograd has recorded");
    }
    std::unordered_set<c10::TensorImpl*> seen;
    for (const at::Tensor& parameter : all) {
      TORCH_CHECK(seen.insert(parameter.unsafeGetTensorImpl()).second, "a parameter is added twice");
    }
    group.params() = std::move(all);
  });
}

opf_status opf_optimizer_set_learning_rate(opf_optimizer optimizer, double learning_rate) {
  return with_optimizer(optimizer, [&](optim::Optimizer&, optim::OptimizerParamGroup& group) {
    TORCH_CHECK(learning_rate >= 0, "the learning rate must be 0 or more, but is ", learning_rate);
    group.options().set_lr(learning_rate);
  });
}

opf_status opf_optimizer_set_momentum(opf_optimizer optimizer, double momentum) {
  return with_optimizer(optimizer, [&](optim::Optimizer& self, optim::OptimizerParamGroup& group) {
    TORCH_CHECK(momentum >= 0, "the momentum must be 0 or more, but is ", momentum);
    if (auto* sgd = dynamic_cast<optim::SGDOptions*>(&group.options())) {
      sgd->momentum(momentum);
    } else if (auto* adam = dynamic_cast<optim::AdamOptions*>(&group.options())) {
      TORCH_CHECK(momentum < 1, "Adam's momentum must be less than 1, but is ", momentum);
      adam->betas({momentum, std::get<1>(adam->betas())});
    } else {
      if (momentum > 0) {
        add_momentum_buffers(self);
      }
      static_cast<optim::RMSpropOptions&>(group.options()).momentum(momentum);
    }
  });
}

opf_status opf_optimizer_zero_grad(opf_optimizer optimizer) {
  return with_optimizer(optimizer, [](optim::Optimizer& self, optim::OptimizerParamGroup&) { self.zero_grad(); });
}

opf_status opf_optimizer_step(opf_optimizer optimizer) {
  return with_optimizer(optimizer, [](optim::Optimizer& self, optim::OptimizerParamGroup&) { self.step(); });
}

void opf_optimizer_free(opf_optimizer optimizer) {
  delete optimizer;
}

// A libEGL that passes everything on to the real one, apart from the faults of faults.h.
#pragma once

extern "C" {

// From now on it lists three devices, [card B, software, card A], where CUDA lists [A, B]. The real
// software device draws for all three.
void fake_egl_pretend_cards();

// From now on it lists only one card, which CUDA does not know.
void fake_egl_pretend_a_hidden_card();

// The CUDA ordinal of the pretended card whose context this thread made, or -1.
int fake_egl_current_card();

// Textures, samplers, buffers and framebuffers that have been created and not deleted.
int fake_egl_live_objects();

int fake_egl_live_contexts();

// Makes this thread's next glGetError return it.
void fake_egl_raise_gl_error(int code);

// Programs that have been linked.
int fake_egl_links();

void* eglGetProcAddress(const char* name);
}

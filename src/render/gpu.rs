//! The device, and the few ways in which memory gets onto it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Pod;
use wgpu::util::DeviceExt;

use crate::diagnostic::{Diagnostic, quoted_list};

/// About how much of images may wait to be copied to the device.
const STAGED_BYTES: u64 = 4 << 20;

#[derive(Clone)]
pub struct Gpu {
    pub instance: wgpu::Instance,
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    state: Arc<DeviceState>,
}

#[derive(Default)]
struct DeviceState {
    failure: Mutex<Option<String>>,
    lost: AtomicBool,
    uploaded: AtomicU64,
}

/// The connection to a window system, which OpenGL needs before it has a window.
pub trait Display: wgpu::wgt::WgpuHasDisplayHandle + Clone {}

impl<T: wgpu::wgt::WgpuHasDisplayHandle + Clone> Display for T {}

impl Gpu {
    /// `name` is part of the name of the adapter to use, here and below.
    pub fn headless(name: Option<&str>) -> Result<Self, Diagnostic> {
        Self::open(wgpu::InstanceDescriptor::new_without_display_handle, name)
    }

    pub fn for_display(display: impl Display, name: Option<&str>) -> Result<Self, Diagnostic> {
        Self::open(|| wgpu::InstanceDescriptor::new_with_display_handle(Box::new(display.clone())), name)
    }

    fn open(descriptor: impl Fn() -> wgpu::InstanceDescriptor, name: Option<&str>) -> Result<Self, Diagnostic> {
        let flags = wgpu::InstanceFlags::empty();
        let on =
            |backends| wgpu::Instance::new(wgpu::InstanceDescriptor { backends, flags, ..descriptor() }.with_env());
        let Some(name) = name else {
            // Loading OpenGL takes tens of milliseconds, so it waits until the others have failed.
            return Self::choose(on(wgpu::Backends::PRIMARY), None)
                .or_else(|_| Self::choose(on(wgpu::Backends::GL), None));
        };
        let instance = on(wgpu::Backends::all());
        let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        let names: Vec<String> = adapters
            .iter()
            .map(wgpu::Adapter::get_info)
            .map(|info| format!("{} on {}", info.name, info.backend))
            .collect();
        let found = names.iter().position(|own| own.to_lowercase().contains(&name.to_lowercase()));
        let unknown = || {
            Diagnostic::error(format!("no adapter has `{name}` in its name"))
                .help(format!("there are: {}", quoted_list(&names)))
        };
        Self::start(instance, adapters[found.ok_or_else(unknown)?].clone())
    }

    /// This one, unless only another can draw to the surface. The device starts before there is a window.
    pub fn able_to_show(self, surface: &wgpu::Surface) -> Result<Self, Diagnostic> {
        if self.adapter.is_surface_supported(surface) { Ok(self) } else { Self::choose(self.instance, Some(surface)) }
    }

    fn choose(instance: wgpu::Instance, compatible_surface: Option<&wgpu::Surface>) -> Result<Self, Diagnostic> {
        let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions { power_preference, compatible_surface, ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options)).map_err(|_| {
            Diagnostic::error("no graphics adapter was found")
                .help("install your GPU's Vulkan driver, or a software one: `sudo apt install mesa-vulkan-drivers`")
        })?;
        Self::start(instance, adapter)
    }

    fn start(instance: wgpu::Instance, adapter: wgpu::Adapter) -> Result<Self, Diagnostic> {
        let wanted = wgpu::DeviceDescriptor {
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&wanted)).map_err(|error| {
            Diagnostic::error(format!("cannot start `{}`", adapter.get_info().name)).help(error.to_string())
        })?;

        let state = Arc::new(DeviceState::default());
        let (on_error, on_loss) = (state.clone(), state.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(|| error.to_string());
        }));
        device.set_device_lost_callback(move |_, _| on_loss.lost.store(true, Ordering::Relaxed));
        Ok(Self { instance, adapter, device, queue, state })
    }

    pub fn name(&self) -> String {
        self.adapter.get_info().name
    }

    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    pub fn is_lost(&self) -> bool {
        self.state.lost.load(Ordering::Relaxed)
    }

    pub fn largest_side(&self) -> u32 {
        self.device.limits().max_texture_dimension_2d
    }

    /// The first error that the device has reported since the last call.
    pub fn check(&self) -> Result<(), Diagnostic> {
        let failure = self.state.failure.lock().unwrap_or_else(PoisonError::into_inner).take();
        failure.map_or(Ok(()), |failure| {
            let cause = failure.split_whitespace().collect::<Vec<_>>().join(" ");
            Err(Diagnostic::error("the graphics driver could not draw the scene").help(cause))
        })
    }

    /// Waits for all that has been submitted.
    pub fn finish(&self) -> Result<(), Diagnostic> {
        let waited = self.device.poll(wgpu::PollType::wait_indefinitely());
        self.check()?;
        waited.map(drop).map_err(|error| Diagnostic::error("the graphics driver stopped").help(error.to_string()))
    }

    /// The bytes of meshes, images, materials and instances sent so far.
    pub fn uploaded(&self) -> u64 {
        self.state.uploaded.load(Ordering::Relaxed)
    }

    fn count(&self, bytes: &[u8]) {
        self.state.uploaded.fetch_add(bytes.len() as u64, Ordering::Relaxed);
    }

    pub fn buffer_of<T: Pod>(&self, usage: wgpu::BufferUsages, items: &[T]) -> wgpu::Buffer {
        let contents = bytemuck::cast_slice(items);
        self.count(contents);
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    }

    pub fn blank_buffer(&self, usage: wgpu::BufferUsages, size: usize) -> wgpu::Buffer {
        let (size, usage) = (size as u64, usage | wgpu::BufferUsages::COPY_DST);
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    /// Overwrites the items of a buffer from number `first` on.
    pub fn write<T: Pod>(&self, buffer: &wgpu::Buffer, first: usize, items: &[T]) {
        self.count(bytemuck::cast_slice(items));
        self.queue.write_buffer(buffer, (first * size_of::<T>()) as u64, bytemuck::cast_slice(items));
    }

    /// A texture from its mipmaps, largest first, leaving out those too large for the adapter.
    pub fn texture_of<'a>(
        &self,
        format: wgpu::TextureFormat,
        levels: impl Iterator<Item = ([u32; 2], &'a [u8])>,
    ) -> wgpu::TextureView {
        let levels: Vec<_> = levels.skip_while(|(size, _)| size[0].max(size[1]) > self.largest_side()).collect();
        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
        let plan =
            wgpu::TextureDescriptor { mip_level_count: levels.len() as u32, ..describe(levels[0].0, format, usage) };
        let (texture, before) = (self.device.create_texture(&plan), self.uploaded());
        for (level, (size, bytes)) in (0..).zip(levels) {
            self.count(bytes);
            let layout =
                wgpu::TexelCopyBufferLayout { bytes_per_row: Some(bytes.len() as u32 / size[1]), ..Default::default() };
            let target = wgpu::TexelCopyTextureInfo { mip_level: level, ..texture.as_image_copy() };
            self.queue.write_texture(target, bytes, layout, describe(size, format, usage).size);
        }
        // wgpu keeps a second copy of all that is written until the next submission has ended.
        if self.uploaded() / STAGED_BYTES > before / STAGED_BYTES {
            self.queue.submit([]);
            // A failure shows again when the frame is finished.
            let _ = self.device.poll(wgpu::PollType::wait_indefinitely());
        }
        texture.create_view(&Default::default())
    }

    /// A texture to draw into.
    pub fn attachment(
        &self,
        size: [u32; 2],
        format: wgpu::TextureFormat,
        samples: u32,
        more: wgpu::TextureUsages,
    ) -> wgpu::TextureView {
        let plan = describe(size, format, wgpu::TextureUsages::RENDER_ATTACHMENT | more);
        self.device
            .create_texture(&wgpu::TextureDescriptor { sample_count: samples, ..plan })
            .create_view(&Default::default())
    }

    /// Gives each row of a texture with four bytes to a pixel, once the GPU has drawn it.
    pub fn read(&self, texture: &wgpu::Texture, mut row: impl FnMut(u32, &[u8])) -> Result<(), Diagnostic> {
        let stride = (texture.width() * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = self.blank_buffer(wgpu::BufferUsages::MAP_READ, (stride * texture.height()) as usize);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.finish()?;
        let bytes = buffer
            .get_mapped_range(..)
            .map_err(|error| Diagnostic::error("cannot read the picture back").help(error.to_string()))?;
        for (y, bytes) in (0..).zip(bytes.chunks(stride as usize)) {
            row(y, &bytes[..texture.width() as usize * 4]);
        }
        Ok(())
    }

    /// Binds the resources in order, from 0.
    pub fn bind<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entries: Vec<_> =
            (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }
}

pub fn describe(
    size: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}

/// A buffer that is filled afresh for each frame, and grows as it must.
pub struct DynamicBuffer(pub wgpu::Buffer);

impl DynamicBuffer {
    pub fn new(gpu: &Gpu, usage: wgpu::BufferUsages) -> Self {
        Self(gpu.blank_buffer(usage, 256))
    }

    pub fn fill<T: Pod>(&mut self, gpu: &Gpu, items: &[T]) {
        if size_of_val(items) as u64 > self.0.size() {
            self.0 = gpu.blank_buffer(self.0.usage(), size_of_val(items).next_power_of_two());
        }
        if !items.is_empty() {
            gpu.queue.write_buffer(&self.0, 0, bytemuck::cast_slice(items));
        }
    }

    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        self.0.as_entire_binding()
    }
}

/// Begins a pass, which clears its colour if it is given one to. Depth is reversed, so it is cleared to 0.
pub fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    color: Option<(&wgpu::TextureView, Option<&wgpu::TextureView>, Option<wgpu::Color>)>,
    depth: Option<(&wgpu::TextureView, wgpu::StoreOp)>,
) -> wgpu::RenderPass<'a> {
    let color = color.map(|(view, resolve_target, clear)| {
        let store = if resolve_target.is_some() { wgpu::StoreOp::Discard } else { wgpu::StoreOp::Store };
        let ops = wgpu::Operations { load: clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear), store };
        Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops })
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: color.as_slice(),
        depth_stencil_attachment: depth.map(|(view, store)| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store }),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

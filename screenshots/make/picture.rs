//! A terminal's cells as pixels, saved as PNG or GIF.

use std::{collections::HashMap, fs::File, path::Path, process::Command};

use fontdue::{Font, FontSettings, Metrics};

const CELL: (usize, usize) = (10, 19);
/// The size at which DejaVu Sans Mono fills that cell, so that borders join.
const FONT_SIZE: f32 = 16.6;
const BASELINE: i32 = 15;
const MARGIN: usize = 10;
/// Shades of an edge. With so few, every picture fits a palette of 256.
const SHADES: u32 = 7;

type Rgb = [u8; 3];

pub struct Theme {
    background: u32,
    foreground: u32,
    /// Black, red, green, yellow, blue, magenta, cyan, white.
    palette: [u32; 8],
}

pub const DARK: Theme = Theme {
    background: 0x1b1e24,
    foreground: 0xd8dce3,
    palette: [
        0x1b1e24, 0xef6f78, 0x9ccc7a, 0xe8c277, 0x66adf0, 0xc780de, 0x5cc2cf, 0xd8dce3,
    ],
};
pub const LIGHT: Theme = Theme {
    background: 0xffffff,
    foreground: 0x24282e,
    palette: [
        0x24282e, 0xcc0000, 0x3f8a06, 0xb08a00, 0x3465a4, 0x75507b, 0x06898b, 0xd3d7cf,
    ],
};

#[derive(Clone)]
pub struct Picture {
    width: usize,
    pixels: Vec<Rgb>,
}

pub struct Painter {
    fonts: [Font; 2],
    glyphs: HashMap<(char, bool), (Metrics, Vec<u8>)>,
}

fn rgb(colour: u32) -> Rgb {
    [16, 8, 0].map(|shift| (colour >> shift) as u8)
}

fn mixed(back: Rgb, front: Rgb, shade: u32) -> Rgb {
    [0, 1, 2].map(|i| {
        ((u32::from(back[i]) * (SHADES - shade) + u32::from(front[i]) * shade) / SHADES) as u8
    })
}

impl Painter {
    pub fn new() -> Self {
        let font = |style: &str| {
            let found = Command::new("fc-match")
                .args(["-f", "%{file}", &format!("DejaVu Sans Mono{style}")])
                .output();
            let path = String::from_utf8(found.expect("fc-match, from fontconfig").stdout).unwrap();
            assert!(
                path.contains("DejaVuSansMono"),
                "install the font DejaVu Sans Mono"
            );
            Font::from_bytes(std::fs::read(path).unwrap(), FontSettings::default()).unwrap()
        };
        Self {
            fonts: [font(""), font(":bold")],
            glyphs: HashMap::new(),
        }
    }

    pub fn paint(&mut self, screen: &vt100::Screen, theme: &Theme) -> Picture {
        let (rows, columns) = (screen.size().0.get(), screen.size().1.get());
        let width = usize::from(columns) * CELL.0 + 2 * MARGIN;
        let mut pixels =
            vec![rgb(theme.background); width * (usize::from(rows) * CELL.1 + 2 * MARGIN)];
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)))
        {
            let cell = screen.cell(row, column).unwrap();
            let (mut back, mut front) = match cell.fgcolor() {
                vt100::Color::Idx(index) => (
                    rgb(theme.background),
                    rgb(theme.palette[usize::from(index % 8)]),
                ),
                _ => (rgb(theme.background), rgb(theme.foreground)),
            };
            if cell.dim() {
                front = mixed(back, front, 4);
            }
            if cell.inverse()
                != (!screen.hide_cursor() && screen.cursor_position() == (row, column))
            {
                (back, front) = (front, back);
            }
            let (symbol, font) = (
                cell.contents().chars().next().unwrap_or(' '),
                &self.fonts[usize::from(cell.bold())],
            );
            let (metrics, ink) = self
                .glyphs
                .entry((symbol, cell.bold()))
                .or_insert_with(|| font.rasterize(symbol, FONT_SIZE));
            // Letters sit a pixel above the borders' baseline, which keeps an underscore inside its cell.
            let top = BASELINE
                - i32::from(!('─'..='▟').contains(&symbol))
                - metrics.ymin
                - metrics.height as i32;
            for (x, y) in (0..CELL.1).flat_map(|y| (0..CELL.0).map(move |x| (x, y))) {
                let across = usize::try_from(x as i32 - metrics.xmin)
                    .ok()
                    .filter(|across| *across < metrics.width);
                let place = across.zip(usize::try_from(y as i32 - top).ok());
                let ink = place
                    .and_then(|(across, down)| ink.get(down * metrics.width + across))
                    .unwrap_or(&0);
                let pixel = (MARGIN + usize::from(row) * CELL.1 + y) * width
                    + MARGIN
                    + usize::from(column) * CELL.0
                    + x;
                pixels[pixel] = mixed(back, front, (u32::from(*ink) * SHADES + 127) / 255);
            }
        }
        Picture { width, pixels }
    }
}

impl Picture {
    fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    /// Pictures of one size, two to a row.
    pub fn sheet(pictures: &[Self]) -> Self {
        let (width, mut pixels) = (pictures[0].width, Vec::new());
        for pair in pictures.chunks(2) {
            let lines = pair[0]
                .pixels
                .chunks(width)
                .zip(pair[pair.len() - 1].pixels.chunks(width));
            pixels.extend(lines.flat_map(|(left, right)| left.iter().chain(right)));
        }
        Self {
            width: width * 2,
            pixels,
        }
    }

    /// A palette, and each pixel's place in it.
    fn indexed(&self) -> (Vec<u8>, Vec<u8>) {
        let mut palette: Vec<Rgb> = Vec::new();
        let mut index = |pixel: &Rgb| {
            let known = palette.iter().position(|colour| colour == pixel);
            palette.extend(known.is_none().then_some(*pixel));
            u8::try_from(known.unwrap_or(palette.len() - 1)).unwrap()
        };
        let indices = self.pixels.iter().map(&mut index).collect();
        (palette.concat(), indices)
    }

    pub fn save(&self, path: &Path) {
        let (palette, indices) = self.indexed();
        let mut encoder = png::Encoder::new(
            File::create(path).unwrap(),
            self.width as u32,
            self.height() as u32,
        );
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(palette);
        encoder.set_filter(png::Filter::NoFilter);
        encoder
            .write_header()
            .unwrap()
            .write_image_data(&indices)
            .unwrap();
    }
}

/// `frames`, each with its time in hundredths of a second, as a GIF that stores only what changes.
pub fn animate(frames: &[(Picture, u16)], path: &Path) {
    let (width, height) = (frames[0].0.width as u16, frames[0].0.height() as u16);
    let mut encoder = gif::Encoder::new(File::create(path).unwrap(), width, height, &[]).unwrap();
    encoder.set_repeat(gif::Repeat::Infinite).unwrap();
    let mut shown: &[Rgb] = &[];
    for (picture, delay) in frames {
        let (mut palette, mut indices) = picture.indexed();
        let clear = u8::try_from(palette.len() / 3).unwrap();
        palette.extend([0; 3]);
        // Whole cells' rows at a time: specks of transparency would compress badly.
        let strips = indices
            .chunks_mut(CELL.0)
            .zip(picture.pixels.chunks(CELL.0).zip(shown.chunks(CELL.0)));
        strips
            .filter(|(_, (new, old))| new == old)
            .for_each(|(strip, _)| strip.fill(clear));
        let frame = gif::Frame::from_palette_pixels(width, height, indices, palette, Some(clear));
        encoder
            .write_frame(&gif::Frame {
                delay: *delay,
                ..frame
            })
            .unwrap();
        shown = &picture.pixels;
    }
}

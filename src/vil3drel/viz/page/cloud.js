// Draws points and boxes on a 2D canvas, so that it works without a GPU, as over a remote desktop.

const NEAR_M = 0.05;
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const add = (a, b, scale) => a.map((value, i) => value + scale * b[i]);

export class CloudView {
  points = new ArrayBuffer(0); // x, y, z as float32, then RGBA
  boxes = []; // {corners, label, colour, marked}
  edges = [];
  home = [-1.5, 0, 1];
  #waiting = false;

  constructor(canvas) {
    this.canvas = canvas;
    this.reset();
    new ResizeObserver(() => this.redraw()).observe(canvas);
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.ondblclick = () => this.reset();
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => event.buttons && this.#drag(event);
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.distance *= Math.exp(event.deltaY / 800);
      this.redraw();
    };
  }

  // From `home`, looking at the origin.
  reset() {
    const [x, y, z] = this.home;
    this.centre = [0, 0, 0];
    this.distance = Math.max(Math.hypot(x, y, z), 0.3);
    this.heading = Math.atan2(-y, -x);
    this.pitch = Math.atan2(z, Math.hypot(x, y));
    this.redraw();
  }

  redraw() {
    if (this.#waiting) return;
    this.#waiting = true;
    requestAnimationFrame(() => {
      this.#waiting = false;
      this.#draw();
    });
  }

  #axes() {
    const [c, s, level, dip] = [Math.cos(this.heading), Math.sin(this.heading), Math.cos(this.pitch), Math.sin(this.pitch)];
    return [[s, -c, 0], [-c * dip, -s * dip, -level], [c * level, s * level, -dip]]; // right, down, forward
  }

  #drag({ buttons, shiftKey, movementX, movementY }) {
    if (buttons === 1 && !shiftKey) {
      this.heading -= movementX / 200;
      this.pitch = Math.max(-1.57, Math.min(1.57, this.pitch + movementY / 200));
    } else {
      const [right, down] = this.#axes();
      const scale = -this.distance / this.canvas.height;
      this.centre = add(add(this.centre, right, movementX * scale), down, movementY * scale);
    }
    this.redraw();
  }

  #draw() {
    const width = (this.canvas.width = Math.max(this.canvas.clientWidth, 1));
    const height = (this.canvas.height = Math.max(this.canvas.clientHeight, 1));
    const axes = this.#axes();
    const eye = add(this.centre, axes[2], -this.distance);
    const focal = Math.min(width, height);
    const pen = this.canvas.getContext("2d");
    pen.putImageData(this.#splat(width, height, focal, axes, eye), 0, 0);

    const project = ([x, y, z]) => [width / 2 + (focal * x) / z, height / 2 + (focal * y) / z];
    pen.font = "13px system-ui, sans-serif";
    const labels = [];
    for (const box of this.boxes) {
      const corners = box.corners.map((corner) => axes.map((axis) => dot(axis, add(corner, eye, -1))));
      const lines = this.edges.map((edge) => edge.map((i) => corners[i])).filter((ends) => ends.every((end) => end[2] > NEAR_M));
      if (!lines.length) continue;
      pen.beginPath();
      for (const [from, to] of lines) {
        pen.moveTo(...project(from));
        pen.lineTo(...project(to));
      }
      [pen.strokeStyle, pen.lineWidth] = [box.colour, box.marked ? 3 : 1];
      pen.stroke();
      labels.push([box, lines.flat().map(project).reduce((a, b) => (b[1] < a[1] ? b : a))]);
    }
    for (const [box, [x, y]] of labels) {
      const length = pen.measureText(box.label).width;
      pen.fillStyle = box.colour;
      pen.fillRect(x - length / 2 - 3, y - 18, length + 6, 17);
      pen.fillStyle = "#14161c";
      pen.fillText(box.label, x - length / 2, y - 5);
    }
  }

  #splat(width, height, focal, axes, eye) {
    const image = new ImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    const nearest = new Float32Array(width * height).fill(Infinity);
    const [xyz, colours] = [new Float32Array(this.points), new Uint32Array(this.points)];
    const size = Math.max(2, Math.min(6, Math.round(focal / Math.sqrt(xyz.length / 4 + 1)) + 1));
    const [[rx, ry], [dx, dy, dz], [fx, fy, fz]] = axes;
    for (let i = 0; i < xyz.length; i += 4) {
      const x = xyz[i] - eye[0], y = xyz[i + 1] - eye[1], z = xyz[i + 2] - eye[2];
      const depth = fx * x + fy * y + fz * z;
      const column = Math.round((width - size) / 2 + (focal * (rx * x + ry * y)) / depth);
      const row = Math.round((height - size) / 2 + (focal * (dx * x + dy * y + dz * z)) / depth);
      if (!(depth > NEAR_M && column >= 0 && column <= width - size && row >= 0 && row <= height - size)) continue;
      for (let start = row * width + column, line = 0; line < size; line++, start += width) {
        for (let pixel = start; pixel < start + size; pixel++) {
          if (depth < nearest[pixel]) {
            nearest[pixel] = depth;
            pixels[pixel] = colours[i + 3];
          }
        }
      }
    }
    return image;
  }
}

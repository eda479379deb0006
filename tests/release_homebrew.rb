# usage: ruby release_homebrew.rb FORMULA SYSTEM CPU PREFIX
# Just enough of Homebrew's interface to download, verify, install and test our formula.
require "digest"
require "fileutils"
require "open3"
require "pathname"

FILE, SYSTEM, CPU, PREFIX = ARGV

class Pathname
  def install(sources)
    mkpath
    FileUtils.mv(sources, self)
  end
end

class Formula
  FACTS = {}
  %i[desc homepage version license url sha256].each do |name|
    define_singleton_method(name) { |value| FACTS.key?(name) ? abort("#{name} is given twice") : FACTS[name] = value }
  end
  %w[macos linux arm intel].each do |name|
    define_singleton_method("on_#{name}") { |&block| block.call if [SYSTEM, CPU].include?(name) }
  end
  %w[bin man1 doc bash_completion zsh_completion fish_completion].each do |name|
    define_method(name) { Pathname(PREFIX)/name }
  end

  def self.test(&block)
    define_method(:run_test, &block)
  end

  def version
    FACTS[:version]
  end

  def testpath
    Pathname.pwd
  end

  def pipe_output(command, input = "", expected = 0)
    output, status = Open3.capture2(command, stdin_data: input)
    status.exitstatus == expected ? output : abort("#{command} exited #{status.exitstatus}")
  end
  alias shell_output pipe_output

  def assert_match(text, output)
    output.include?(text) ? puts("found #{text}") : abort("no #{text} in #{output}")
  end
end

load FILE
system("curl", "-fsSL", "-o", "download", Formula::FACTS[:url]) or abort
Digest::SHA256.file("download").hexdigest == Formula::FACTS[:sha256] or abort "wrong checksum"
system("tar", "-xzf", "download") or abort
Promptssh.new.install
Promptssh.new.run_test

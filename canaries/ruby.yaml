# The format is described in docs/canaries.md.
canaries:
  - name: off-by-one
    vector: correctness
    kind: boundary
    bug: |
      def {{total|combined|overall}}_{{noun}}_size(sizes)
        total = 0
        (0..sizes.length).each { |i| total += sizes[i] }
        total
      end
    twin: |
      def {{total|combined|overall}}_{{noun}}_size(sizes)
        total = 0
        (0...sizes.length).each { |i| total += sizes[i] }
        total
      end

  - name: inverted-guard
    vector: correctness
    kind: null-access
    bug: |
      def {{noun}}_{{title|label|caption}}(name)
        return "untitled" unless name.nil?

        name.strip
      end
    twin: |
      def {{noun}}_{{title|label|caption}}(name)
        return "untitled" if name.nil?

        name.strip
      end

  - name: swallowed-error
    vector: correctness
    kind: error-handling
    bug: |
      def {{save|store|persist}}_{{noun}}_text(out, text)
        out.write(text)
        out.flush
        { saved: true }
      rescue IOError, SystemCallError => e
        { saved: true, error: e }
      end
    twin: |
      def {{save|store|persist}}_{{noun}}_text(out, text)
        out.write(text)
        out.flush
        { saved: true }
      rescue IOError, SystemCallError => e
        { saved: false, error: e }
      end

  - name: overwritten-total
    vector: correctness
    kind: logic
    bug: |
      def {{sum|add_up}}_{{noun}}_quantities(quantities)
        total = 0
        quantities.each { |quantity| total = quantity }
        total
      end
    twin: |
      def {{sum|add_up}}_{{noun}}_quantities(quantities)
        total = 0
        quantities.each { |quantity| total += quantity }
        total
      end

  - name: unreleased-lock
    vector: correctness
    kind: resource-leak
    bug: |
      def {{take|claim}}_next_{{noun}}(mutex, pending)
        mutex.lock
        return nil if pending.empty?

        first = pending.shift
        mutex.unlock
        first
      end
    twin: |
      def {{take|claim}}_next_{{noun}}(mutex, pending)
        mutex.synchronize { pending.shift }
      end

  - name: misspelt-variable
    vector: correctness
    kind: null-access
    bug: |
      def {{sorted|ordered}}_{{noun}}_names(names)
        cleaned = names.compact.map(&:strip)
        claened.sort
      end
    twin: |
      def {{sorted|ordered}}_{{noun}}_names(names)
        cleaned = names.compact.map(&:strip)
        cleaned.sort
      end

  - name: sql-injection
    vector: security
    kind: sql-injection
    bug: |
      def {{count|tally}}_{{nouns}}_by_status(db, params)
        status = params[:status].to_s
        db.execute("SELECT COUNT(*) FROM {{nouns}} WHERE status = '#{status}'")
      end
    twin: |
      def {{count|tally}}_{{nouns}}_by_status(db, params)
        status = params[:status].to_s
        db.execute("SELECT COUNT(*) FROM {{nouns}} WHERE status = ?", [status])
      end

  - name: shell-injection
    vector: security
    kind: command-injection
    bug: |
      def {{announce|log|record}}_{{noun}}_change(params)
        title = params[:title].to_s
        system("logger -t {{nouns}} -- changed #{title}", exception: true)
      end
    twin: |
      def {{announce|log|record}}_{{noun}}_change(params)
        title = params[:title].to_s[0, 200].dump
        system("logger", "-t", "{{nouns}}", "--", "changed", title, exception: true)
      end

  - name: path-traversal
    vector: security
    kind: path-traversal
    bug: |
      def {{read|load|serve}}_{{noun}}_help(params)
        page = params[:page].to_s
        File.read(File.join("help", page))
      end
    twin: |
      def {{read|load|serve}}_{{noun}}_help(params)
        page = params[:page] == "faq" ? "faq.txt" : "index.txt"
        File.read(File.join("help", page))
      end

  - name: removed-auth-check
    vector: security
    kind: access-control
    bug: |
      def {{purge|clear|wipe}}_all_{{nouns}}(store, current_user)
        # Affects every account, so it is for administrators only.
        store.delete_all
      end
    twin: |
      def {{purge|clear|wipe}}_all_{{nouns}}(store, current_user)
        # Affects every account, so it is for administrators only.
        raise "Administrators only" unless current_user&.admin?

        store.delete_all
      end

  - name: evaluated-input
    vector: security
    kind: code-injection
    bug: |
      def {{noun}}_page_{{limit|size}}(params)
        limit = eval(params[:limit].to_s)
        (limit || 20).clamp(1, 100)
      end
    twin: |
      def {{noun}}_page_{{limit|size}}(params)
        limit = Integer(params[:limit].to_s, 10, exception: false)
        (limit || 20).clamp(1, 100)
      end

  - name: guessable-token
    vector: security
    kind: weak-crypto
    imports: [securerandom.SecureRandom]
    bug: |
      def {{new|issue|make}}_{{noun}}_access_token(prefix)
        # The bearer of this token may read and change the {{noun}}.
        "#{prefix}_#{rand(10_000)}"
      end
    twin: |
      def {{new|issue|make}}_{{noun}}_access_token(prefix)
        # The bearer of this token may read and change the {{noun}}.
        "#{prefix}_#{SecureRandom.hex(32)}"
      end
